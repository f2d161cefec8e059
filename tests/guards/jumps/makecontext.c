// makecontext passes on any number of arguments, and its context may be copied.
// REQUIRES: glibc
// RUN: each-link runs %t %s
#include "signals.h"

#include <stdarg.h>

static void print(int count, ...) {
  va_list list;
  va_start(list, count);
  while (count--)
    printf("%d ", va_arg(list, int));
  va_end(list);
  printf("%.1f\n", 0.5);
}

int main(void) {
  static char stack[64 << 10];
  static ucontext_t home, made;
  for (volatile int count = 0; count < 10; ++count) {
    getcontext(&made);
    made.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    made.uc_link = &home;
    makecontext(&made, (void (*)(void))print, count + 1, count, 1, 2, 3, 4, 5,
                6, 7, 8, 9);
    ucontext_t copy = made;
    EXPECT(swapcontext(&home, &copy) == 0);
  }
#ifndef SHADOW_STACK // There glibc itself cannot do this.
  return swapcontext(&made, &made);
#endif
}
