// Limit: `call` leaves the address in memory, so a thread, or as here a signal
// handler, can write before the function has read it.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#define _GNU_SOURCE 1
#include "testing.h"

#include <signal.h>
#include <ucontext.h>

enum { TRAP_FLAG = 1 << 8 };

NOINLINE int victim(void) {
  opaque_call();
  return OPAQUE(1);
}

static void step(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (number == info->si_signo && registers[REG_RIP] == (greg_t)victim) {
    *(void **)registers[REG_RSP] = (void *)marker;
    registers[REG_EFL] &= ~TRAP_FLAG;
  }
}

int main(void) {
  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGTRAP, &action, NULL) == 0);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  return 1 + victim();
}
