// Limit: a signal that lands in a check shows the right tag for whatever the slot
// holds, corrupt or not.
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t
#include "interrupts.h"

static uint64_t slot = 1, tag;
static volatile int seen;

static void step(int number, siginfo_t *info, void *context) {
  seen |=
      number == info->si_signo && (uint64_t)registers_of(context)[TAG] == tag;
}

static void run(void) { tag_of_return(&slot); }

int main(void) {
  tag = tag_of_return(&slot);
  handle(SIGTRAP, step, SA_SIGINFO);
  interrupt_each_step(run);
  return !seen;
}
