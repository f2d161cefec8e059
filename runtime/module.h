// Questions about a loaded ELF file, answered from its read-only headers. They
// take no lock, make no system call, and keep the vector registers.
#ifndef HAUBERK_MODULE_H
#define HAUBERK_MODULE_H

#include "abi/records.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct module {
  uintptr_t base;
  const Elf64_Phdr *segments;
  unsigned count;
  // As the loader has it, or null. It is in writable memory.
  const char *name;
};

struct code_range {
  uintptr_t start, end;
};

// What the processor can do.
struct abilities {
  uint8_t wide_vectors;
  bool can_retag;
};

// As the first module to start has found them. Null in that module.
const struct abilities *__hauberk_known_abilities(uintptr_t anchor);

// Only for start-up. Fills in this module's state, and the process's list.
void __hauberk_list_modules(uintptr_t anchor);

// That list, once this module has started. The program comes first.
size_t __hauberk_count_lasting(void);
const struct module *__hauberk_lasting(size_t index);

struct dl_phdr_info;
struct module __hauberk_listed_module(const struct dl_phdr_info *);

// The module in one of whose segments the address lies.
bool __hauberk_find_module(uintptr_t address, struct module *found);
// The module that has made the address's page executable.
bool __hauberk_find_code(uintptr_t address, struct module *found);
// The same, but it may change the vector registers, and so takes little stack.
bool __hauberk_is_code(uintptr_t address);
bool __hauberk_is_read_only(uintptr_t address, size_t size);

// The first segment of that type that holds the range, or null.
const Elf64_Phdr *__hauberk_segment_of(const struct module *, unsigned type,
                                       uintptr_t address, size_t size);

// Where the first segment of that type starts, or null.
const void *__hauberk_segment_start(const struct module *, unsigned type);
// The value of the dynamic entry with that tag, or 0.
uint64_t __hauberk_dynamic_value(const struct module *, Elf64_Sxword tag);
// What that entry points to, or null.
const void *__hauberk_dynamic_table(const struct module *, Elf64_Sxword tag);
// How many dynamic symbols it has.
size_t __hauberk_symbol_count(const struct module *);

// Its name without the folder.
const char *__hauberk_file_name(const struct module *);
// The name that its dynamic section gives it, or else an empty one.
const char *__hauberk_own_name(const struct module *);
// Whether its dynamic section names the library.
bool __hauberk_needs(const struct module *, const struct module *library);

// Tells a module from one that has been unloaded from the same place.
uint32_t __hauberk_fingerprint(const struct module *);

// Whether a function that was built with `pointers` starts at this address.
// True too if the module is hardened, but its records cannot be found. It makes
// no call outside the runtime, and reads only headers, notes and records.
bool __hauberk_is_hardened_entry(const struct module *, uintptr_t address);
// Whether the records say that the address lies in a function with that
// protection.
bool __hauberk_is_hardened_code(uintptr_t address, enum protection);

#pragma GCC visibility pop

#endif
