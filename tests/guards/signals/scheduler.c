// A handler's context stays valid while the handler waits or jumps within
// itself, and so does a copy of it afterwards.
// REQUIRES: glibc
// RUN: CASES='swap jump leave copy' each-link runs %t %s
#include "signals.h"

static ucontext_t scheduler, waiting, copy, *left;
static char how;

static void schedule(void) {
  jmp_buf own;
  if (!setjmp(own))
    longjmp(own, 1);
  setcontext(left ? left : &waiting);
}

static void skip(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  jmp_buf own;
  if (how == 's')
    swapcontext(&waiting, &scheduler);
  else if (!setjmp(own))
    longjmp(own, 1);
  registers_of(context)[PC] += UNDEFINED_SIZE;
  setcontext(context);
}

static void keep(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  left = context;
  if (how == 'l')
    setcontext(&scheduler);
  copy = *left;
}

// setcontext does not restore all registers.
NOINLINE static void fault(void) {
  __asm__ volatile(ASM_UNDEFINED ::: RAISE_CLOBBERS);
}
NOINLINE static void trap(void) { RAISE_TRAP(); }

int main(int argc, char **argv) {
  static volatile int rounds;
  how = *argv[argc - 1];
  make_coroutine(&scheduler, schedule, NULL);
  handle(SIGILL, skip, SA_SIGINFO);
  handle(SIGTRAP, keep, SA_SIGINFO);
  if (how == 'c') {
    getcontext(&waiting);
    RAISE_TRAP();
    borrow_vectors(&copy, &copy, &waiting);
    if (!rounds++)
      setcontext(&copy);
  } else {
    how == 'l' ? trap() : fault();
  }
  printf("%d\n", rounds);
  return 0;
}
