// FORTIFY's longjmp may leave an alternate stack that lies above its target.
// RUN: each-link runs %t %s -D_FORTIFY_SOURCE=2
#include "signals.h"

#include <setjmp.h>

static sigjmp_buf buffer;

static void leave(int number, siginfo_t *info, void *context) {
  siglongjmp(buffer, number == info->si_signo && context);
}

NOINLINE static void recover(void) {
  if (!sigsetjmp(buffer, 1))
    raise(SIGUSR1);
  puts("recovered");
}

int main(void) {
  char stack[64 << 10];
  EXPECT(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack},
                     NULL) == 0);
  handle(SIGUSR1, leave, SA_SIGINFO | SA_ONSTACK);
  recover();
  return 0;
}
