// Limit: what lies in an overflow's way is used before the check, if it is in
// the same structure, among the variable arguments, in a caller's frame, or
// among the locals above a variable-length array.
// RUN: hauberk-cc -O2 -fhauberk=cookies -fhauberk-cookies=strict %s -o %t
// RUN: for case in member argument caller variable; do diverted %t $case || exit; done
#include "overflow.h"

#include <stdarg.h>

typedef void (*action)(void);

NOINLINE int member(void) {
  struct {
    char name[8];
    volatile action run;
  } job = {"", nothing};
  overflow_with(job.name, &job.run, (void *)marker);
  job.run();
  return 0;
}

NOINLINE int argument(void *volatile *callers_return, int in_registers, ...) {
  char text[32];
  va_list rest;
  va_start(rest, in_registers);
  while (--in_registers)
    (void)va_arg(rest, int);
  overflow_with(text, callers_return, (void *)marker);
  va_arg(rest, action)();
  va_end(rest);
  return 0;
}

NOINLINE int caller(volatile action *callers) {
  char text[32];
  overflow_with(text, callers, (void *)marker);
  (*callers)();
  return 0;
}

NOINLINE int variable(int size) {
  volatile action run = nothing;
  char text[size];
  overflow_with(text, &run, (void *)marker);
  run();
  return 0;
}

int main(int argc, char **argv) {
  volatile action run = nothing;
  switch (argv[argc - 1][0]) {
  case 'm':
    _exit(member());
  case 'a':
    _exit(argument(return_slot(), 7, 0, 0, 0, 0, 0, 0, nothing));
  case 'c':
    _exit(caller(&run));
  default:
    _exit(variable(OPAQUE(32)));
  }
}
