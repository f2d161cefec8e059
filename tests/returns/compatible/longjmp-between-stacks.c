// REQUIRES: glibc
// RUN: each-level runs %t %s
// A build that asks for FORTIFY itself gets its longjmp.
// RUN: hauberk-cc -O2 -D_FORTIFY_SOURCE=2 %s -o %t && not --crash %t
#include "testing.h"

#include <setjmp.h>
#include <ucontext.h>

static jmp_buf outside, inside;

static void body(void) {
  if (!_setjmp(inside))
    _longjmp(outside, 1);
  _longjmp(outside, 2);
}

int main(void) {
  static char stack[1 << 16];
  static ucontext_t context;
  EXPECT(getcontext(&context) == 0);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&context, body, 0);
  switch (_setjmp(outside)) {
  case 0:
    return setcontext(&context);
  case 1:
    _longjmp(inside, 1);
  default:
    return 0;
  }
}
