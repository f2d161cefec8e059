// The weaker checks, for values that unhardened code may have stored.
#ifndef HAUBERK_POINTERS_FOREIGN_H
#define HAUBERK_POINTERS_FOREIGN_H

#include "module.h"

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// The entry of an unhardened or exported function, or an address outside the
// modules' code. Only code that was made at run time can be called there.
bool __hauberk_is_foreign_code(uint64_t value);

// A read-only vtable for the site's class. Where the site does not know the
// hierarchy, one for any part of an object that has the class.
bool __hauberk_is_foreign_vtable(uint64_t value, uint64_t site);

// Whether the slot is the vtable pointer of a std::type_info that a compiler
// has made, and the site is for such an object.
bool __hauberk_is_type_info(uint64_t value, uintptr_t slot, uint64_t site);

// Whether it points into a module's code, or into the key's page.
bool __hauberk_points_to_code(uint64_t value);

// Whether it lies in no module's code, has never been seen in any, and is an
// address at which a library could be loaded.
bool __hauberk_may_become_code(uint64_t value);

// Whether a function starts here that is exported, or was not built with
// `pointers`.
bool __hauberk_is_open_entry(const struct module *, uintptr_t address);

// Whether unhardened code of this process can write the type.
bool __hauberk_is_open(uint32_t node);

// Hardened code calls it before dlclose, so that the module's types stay open.
void __hauberk_before_unloading(void);

#pragma GCC visibility pop

#endif
