// Limit: a handler with SA_SIGINFO may move the saved program counter on purpose,
// so a write to it is not caught.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#define _GNU_SOURCE 1
#include "testing.h"

#include <signal.h>
#include <ucontext.h>

static void overwrite(int number, siginfo_t *info, void *context) {
  if (number == info->si_signo && corrupting)
    SAVED_PC(context) = (long)marker;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = overwrite, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  return 1;
}
