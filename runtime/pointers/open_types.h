// Which types unhardened code of this process can write (docs/open-types.md).
#ifndef HAUBERK_POINTERS_OPEN_TYPES_H
#define HAUBERK_POINTERS_OPEN_TYPES_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

bool __hauberk_is_open(uint32_t node);

// Hardened code calls it before dlclose, so that the module's types stay open.
void __hauberk_before_unloading(void);

#pragma GCC visibility pop

#endif
