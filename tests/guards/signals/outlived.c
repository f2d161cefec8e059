// Once a handler has returned or jumped away, its context can no longer be
// edited and resumed. After a return it cannot be resumed at all, nor can it
// ever stand in for another.
// REQUIRES: glibc
// RUN: export CORRUPT='saved context'
// RUN: LEVELS=1 CASES='return jump context unedited borrowed' each-link stops %t %s
#include "signals.h"

static ucontext_t kept, task, *seen;
static sigjmp_buf way_out;
static char how;
static volatile int steps;

static void handler(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  transfer(&kept, seen = context, sizeof kept);
  if (how == 'j')
    siglongjmp(way_out, 1);
  if (how == 'c')
    setcontext(&task);
}

int main(int argc, char **argv) {
  static char stack[64 << 10];
  how = *argv[argc - 1];
  EXPECT(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack},
                     NULL) == 0);
  handle(SIGTRAP, handler, SA_SIGINFO | SA_ONSTACK);
  getcontext(&task);
  sigsetjmp(way_out, 1);
  if (!steps++) {
    RAISE_TRAP();
    if (steps++ > 1)
      marker();
  }
  ucontext_t *target = how == 'b' ? &task : seen;
  borrow_vectors(&kept, target, &task);
  if (how != 'u' && how != 'b')
    registers_of(&kept)[PC] = (greg_t)marker;
  transfer(target, &kept, sizeof kept);
  setcontext(target);
  return 1;
}
