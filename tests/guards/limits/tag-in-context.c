// Limit: a signal that lands in a check shows the right tag for whatever the slot
// holds, corrupt or not.
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t
#include "key_page.h"
#include "signals.h"

enum { TRAP_FLAG = 1 << 8 };
static uint64_t slot = 1, tag;
static volatile int seen;

static void step(int number, siginfo_t *info, void *context) {
  seen |= number == info->si_signo &&
          (uint64_t)registers_of(context)[REG_R11] == tag;
}

int main(void) {
  tag = tag_of_return(&slot);
  handle(SIGTRAP, step, SA_SIGINFO);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  tag_of_return(&slot);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  return !seen;
}
