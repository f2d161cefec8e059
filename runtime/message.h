// One line for the user, on standard error or where destination.h says.
#ifndef HAUBERK_MESSAGE_H
#define HAUBERK_MESSAGE_H

#include "abi/reports.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct message {
  size_t length;
  char text[REPORT_SIZE];
};

void __hauberk_message_start(struct message *);

// Adds at most `limit` characters, with control characters made harmless.
void __hauberk_message_add_up_to(struct message *, const char *text,
                                 size_t limit);
void __hauberk_message_add(struct message *, const char *text);
void __hauberk_message_add_number(struct message *, uint64_t number,
                                  unsigned base);
// Adds "in FUNCTION at FILE+0xADDRESS", or as much of it as can be found.
// ADDRESS is what addr2line takes.
void __hauberk_message_add_place(struct message *, uintptr_t address);
// `error` is a system call's result.
void __hauberk_message_add_error(struct message *, long error);

// `is_fatal` says that the process is about to end.
void __hauberk_message_deliver(struct message *, bool is_fatal);

// Says why the program cannot be protected here, and exits as the loader does
// when it cannot start one. `error` is a system call's result, or 0.
_Noreturn void __hauberk_refuse(const char *reason, long error);

#pragma GCC visibility pop

#endif
