// The constructors and destructors of modules, as a hardened libc calls them.
#ifndef HAUBERK_POINTERS_CONSTRUCTORS_H
#define HAUBERK_POINTERS_CONSTRUCTORS_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// Gives tags to this module's tables, if libc may be a hardened one.
void __hauberk_sign_constructors(void);

// Whether the dynamic section of a module leads to this function. The loader
// calls it before that module has made its functions known.
bool __hauberk_is_constructor(uint64_t value);

#pragma GCC visibility pop

#endif
