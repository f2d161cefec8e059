// The modules of the process as a whole.
#ifndef HAUBERK_MODULE_SET_H
#define HAUBERK_MODULE_SET_H

#include "module.h"

#pragma GCC visibility push(hidden)

// It is valid only until the function that was given it returns.
struct module_set {
  // Differs for another set.
  uint32_t identity;
  // At least as many as it has, and not 0.
  size_t most;
  // Whether it is all of the process, and whether the loader lists it.
  bool is_whole, is_listed;
};

typedef bool module_question(const struct module_set *, uintptr_t argument);

// The modules that read-only memory names: this one, and those that the program
// started with. The answer is no before this module has started.
bool __hauberk_ask_known_modules(module_question *, uintptr_t argument);
// If dlopen has added to those, this holds the loader's lock.
bool __hauberk_ask_all_modules(module_question *, uintptr_t argument);

// Whether the program started with it.
bool __hauberk_is_lasting(const struct module *);

// The program comes first. Gives their number.
size_t __hauberk_read_modules(const struct module_set *, struct module *into);

#pragma GCC visibility pop

#endif
