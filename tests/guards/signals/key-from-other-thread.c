// Another thread that watches a thread's stacks does not see the key in the moment
// before the guard takes it out of a frame. Without signal stacks it does.
// REQUIRES: x86_64, signal-stacks
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t 30000 | grep -x hidden
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signal-stacks %s -o %t
// QEMU takes no interrupt in the middle of a routine, so there the control shows
// only that its frames are on a stack that can be read.
// RUN: %if emulated %{ not %t 100 2>&1 | grep sigaltstack %} \
// RUN: %else %{ %t 3000000 | grep -x seen %}
#include "find_key.h"
#include "signals.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/time.h>

enum { WATCHED = 16 << 10, DELAY_US = 10 };
static atomic_long signals;
static char *_Atomic place;

static void tick(int number, siginfo_t *info, void *context) {
  signals += number == info->si_signo;
  place = (char *)&registers_of(context)[MIXED];
}

static void *watch(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  while (!place || !holds_key(place - WATCHED / 8, WATCHED / 4, 8))
    ;
  puts("seen");
  exit(0);
  return unused;
}

int main(int argc, char **argv) {
  read_key();
  handle(SIGALRM, tick, SA_SIGINFO);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, watch, NULL) == 0);
  for (long wanted = strtol(argv[argc - 1], NULL, 10); signals < wanted;) {
    uint64_t before = signals;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = DELAY_US},
              NULL);
    while ((uint64_t)signals == before)
      tag_of_return(&before);
  }
  stack_t stack;
  EXPECT(syscall(SYS_sigaltstack, NULL, &stack) == 0 && stack.ss_size);
  EXPECT(!is_readable((char *)stack.ss_sp + stack.ss_size - 1));
  puts("hidden");
  return 0;
}
