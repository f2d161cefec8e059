// The guard keeps the handlers in writable memory, and checks them. The control
// is recover mode, since without the guard there is no table.
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t
// RUN: export CORRUPT='signal handler' && stopped %t raise && stopped %t query
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fhauberk-recover %s -o %t && diverted %t raise
#include "signals.h"

extern char __bss_start[], _end[];

static void handler(int number) { _exit(number); }

int main(int argc, char **argv) {
  signal(SIGUSR1, handler);
  for (volatile uintptr_t *word =
           (uintptr_t *)__builtin_align_up(__bss_start, 8);
       word < (uintptr_t *)_end; ++word)
    if (*word == (uintptr_t)handler)
      *word = (uintptr_t)marker;
  if (argv[argc - 1][0] == 'q')
    signal(SIGUSR1, signal(SIGUSR1, SIG_DFL));
  return raise(SIGUSR1);
}
