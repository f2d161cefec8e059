// Limit: `call` leaves the address in memory, so a thread, or as here a signal
// handler, can write before the function has read it.
// On arm64 the address arrives in a register.
// REQUIRES: x86_64
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#define _GNU_SOURCE 1
#include "stepping.h"

NOINLINE int victim(void) {
  opaque_call();
  return OPAQUE(1);
}

static void step(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (number == info->si_signo && registers[REG_RIP] == (greg_t)victim) {
    *(void **)registers[REG_RSP] = (void *)marker;
    STOP_STEPPING_AT(context);
  }
}

int main(void) {
  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  START_STEPPING(&action);
  return 1 + victim();
}
