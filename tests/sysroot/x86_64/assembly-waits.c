// A return address that is changed while a routine in assembly waits in the kernel is not used.
//
// RUN: for link in -static -pie; do \
// RUN:   %plain_cc -O2 -D_GNU_SOURCE $link %s -o %t.plain && %cc -O2 -D_GNU_SOURCE $link %s -o %t || exit; \
// RUN:   [ $link = -pie ] && run=%run plain=%plain_run; \
// RUN:   for routine in __syscall_cp_asm __clone; do \
// RUN:     diverted $plain %t.plain $routine && stopped $run %t $routine | grep " in $routine " || exit; \
// RUN:   done; \
// RUN: done
#include "testing.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#define NEAR(function, word) ((word) - (uintptr_t)(function) < 1024)

// Any word of the interrupted routine's small frame that leads into libc's code.
static void on_alarm(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  uintptr_t *stack = (uintptr_t *)registers[REG_RSP];
  for (int index = 0; index < 6; ++index)
    if (labs((long)stack[index] - registers[REG_RIP]) < 1 << 20)
      stack[index] = ADDRESS_OF(marker);
}

// The parent waits in a frame below this address.
static int child(void *parents_frame) {
  uintptr_t *stack = parents_frame;
  for (int index = -128; index < 0; ++index)
    if (NEAR(clone, stack[index]))
      stack[index] = ADDRESS_OF(marker);
  return 0;
}

int main(int count, char **arguments) {
  EXPECT(count == 2);
  if (!strcmp(arguments[1], "__clone")) {
    static char stack[1 << 16];
    clone(child, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &(uintptr_t){0});
    return 1;
  }
  struct sigaction action = {.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO};
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 500000}, NULL);
  pause();
  return 1;
}
