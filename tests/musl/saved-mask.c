// sigsetjmp parks its return address and a register in the buffer. A jump checks
// both, even for a copy, which returns by those of the original.
// RUN: export CORRUPT='jump buffer'
// RUN: CASES='parked copy' each-link stops %t %s && stopped %t kept
// RUN: %t intact && %t.plain intact
#include "signals.h"

#include <string.h>

static sigjmp_buf buffer, copy;

NOINLINE static void victim(char how) {
  memcpy(copy, buffer, sizeof copy);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  // Its return address follows the registers, and the register follows the mask.
  volatile long *parked = (long *)((char *)buffer + sizeof buffer->__jmpbuf);
  if (corrupting && how != 'i')
    parked[how == 'k' ? 2 : 0] = (long)marker;
  siglongjmp(how == 'p' ? buffer : copy, 3);
}

static int is_blocked(int number) {
  sigset_t now;
  sigprocmask(SIG_BLOCK, NULL, &now);
  return sigismember(&now, number);
}

int main(int argc, char **argv) {
  for (volatile int saves = 1; saves >= 0; --saves) {
    int value = sigsetjmp(buffer, saves);
    if (!value)
      victim(*argv[argc - 1]);
    EXPECT(value == 3 && is_blocked(SIGHUP) == !saves);
  }
  return 0;
}
