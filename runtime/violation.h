// What the reports of all protections share.
#ifndef HAUBERK_VIOLATION_H
#define HAUBERK_VIOLATION_H

#include "message.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Starts the report of something corrupt. `next` is the address after the call
// that reported the violation.
void __hauberk_describe(struct message *, const char *what, uintptr_t next);

// Prints the message and raises SIGABRT, whatever handlers there are.
_Noreturn void __hauberk_abort(struct message *);

// The same for a process that cannot go on for another reason.
_Noreturn void __hauberk_give_up(const char *reason);

_Noreturn void __hauberk_fail(int violation, uintptr_t next);
void __hauberk_recover(int violation, uintptr_t next);

// Counts a violation in recover mode.
bool __hauberk_is_first_hit(uintptr_t address);

#pragma GCC visibility pop

#endif
