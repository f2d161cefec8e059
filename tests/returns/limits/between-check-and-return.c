// Limit: `ret` reads the address from memory after the check. A thread, or as
// here a signal handler, that writes in between is not noticed.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#define _GNU_SOURCE 1
#include "testing.h"

#include <signal.h>
#include <ucontext.h>

enum { TRAP_FLAG = 1 << 8, RET = 0xc3 };
static void *volatile *volatile slot;

static void step(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (number == info->si_signo && registers[REG_RSP] == (greg_t)slot &&
      *(unsigned char *)registers[REG_RIP] == RET) {
    if (corrupting)
      *slot = (void *)marker;
    registers[REG_EFL] &= ~TRAP_FLAG;
  }
}

NOINLINE void victim(void) { slot = return_slot(); }

int main(void) {
  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGTRAP, &action, NULL) == 0);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  victim();
  return 1;
}
