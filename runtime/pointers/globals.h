// The pointers that a module has from its start.
#ifndef HAUBERK_POINTERS_GLOBALS_H
#define HAUBERK_POINTERS_GLOBALS_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

// Only for start-up: it trusts what this module's globals hold.
void __hauberk_sign_globals(void);

// The type of a function whose address this module takes, if it is strict.
const char *__hauberk_type_of_target(uint64_t value);

#pragma GCC visibility pop

#endif
