// Limit: libc resumes a context's uc_link by itself, unchecked.
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && diverted %t
#include "signals.h"

static ucontext_t home, made;

static void overwrite(void) { registers_of(&home)[REG_RIP] = (greg_t)marker; }

int main(void) {
  static char stack[64 << 10];
  getcontext(&made);
  made.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  made.uc_link = &home;
  makecontext(&made, overwrite, 0);
  swapcontext(&home, &made);
  return 1;
}
