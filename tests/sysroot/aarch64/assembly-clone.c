// A new thread's function does not wait on its stack. Here the kernel writes the child's id over that word.
//
// RUN: %plain_cc -O2 -D_GNU_SOURCE -static %s -o %t.plain && diverted %t.plain
// RUN: %cc -O2 -D_GNU_SOURCE -static %s -o %t && %t | grep -x 'the child ran'
#include "testing.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  EXPECT((pid_t)((ucontext_t *)context)->uc_mcontext.pc == getpid());
  marker();
}

static int child(void *text) { return write(STDOUT_FILENO, text, 14) < 0; }

int main(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  // An id need not be a multiple of four.
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
  static _Alignas(16) char stack[1 << 16];
  char *top = stack + sizeof stack;
  int status, id = clone(child, top, CLONE_CHILD_SETTID | SIGCHLD,
                         "the child ran\n", NULL, NULL, top - 16);
  EXPECT(waitpid(id, &status, 0) == id);
  return status != 0;
}
