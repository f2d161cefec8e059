// A cookie differs at each start, even at the same address, and begins with a
// zero byte, so that a string without an end does not show it.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -fhauberk=cookies -no-pie %s -o %t
// RUN: for i in 1 2 3 4; do %t || exit; done > %t.out
// RUN: sort -u %t.out | count 4
// RUN: cut -d" " -f1 %t.out | sort -u | count 1
#include "overflow.h"

#include <string.h>
#include <ucontext.h>

NOINLINE static void show(void) {
  snug_buffer text;
  memset(text, 'x', sizeof text);
  EXPECT(strlen(OPAQUE(&text[0])) == sizeof text);
  volatile uintptr_t *slot = COOKIE_ABOVE(text);
  printf("%p %lx\n", (void *)slot, *slot);
}

int main(void) {
  static char stack[1 << 16];
  static ucontext_t inner, outer;
  EXPECT(getcontext(&inner) == 0);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, show, 0);
  return swapcontext(&outer, &inner);
}
