// The weaker checks, for values that unhardened code may have stored.
#ifndef HAUBERK_POINTERS_FOREIGN_H
#define HAUBERK_POINTERS_FOREIGN_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// The entry of an unhardened or exported function, or an address outside the
// modules' code. Only code that was made at run time can be called there.
bool __hauberk_is_foreign_code(uint64_t value);

// A read-only vtable for the site's class. Where the site does not know the
// hierarchy, one for any part of an object that has the class.
bool __hauberk_is_foreign_vtable(uint64_t value, uint64_t site);

// Whether it points into a module's code, or into the key's page.
bool __hauberk_points_to_code(uint64_t value);

#pragma GCC visibility pop

#endif
