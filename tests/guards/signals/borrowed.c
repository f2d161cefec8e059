// What the guard keeps beside a signal's context is of no use in another
// delivery at the same address: neither that of a handler that may edit its
// context, nor that of the same handler, with its context.
// RUN: CORRUPT='signal context' LEVELS=1 CASES='editing same' each-link stops %t %s
#include "signals.h"

static ucontext_t kept;
// What the guard keeps there, and how far from the context.
#ifdef __x86_64__
static char beside[360];
#define BESIDE_AT ((long)sizeof(ucontext_t))
#else
static char beside[816];
#define BESIDE_AT (-(long)(sizeof(siginfo_t) + sizeof beside))
#endif
static char how;
static volatile int signals;

static void handler(int number, siginfo_t *info, void *argument) {
  (void)number, (void)info;
  char *context = FIND_CONTEXT(argument), *place = context + BESIDE_AT;
  if (!signals++) {
    transfer(&kept, context, sizeof kept);
    transfer(beside, place, sizeof beside);
    return;
  }
  // Without the guard, the vector registers are there, or the handler's frame.
  if (place > (char *)__builtin_frame_address(0))
    transfer(place, beside, sizeof beside);
  if (how == 's')
    transfer(registers_of(context), registers_of(&kept), sizeof(gregset_t));
  else
    registers_of(context)[PC] = (greg_t)marker;
}

int main(int argc, char **argv) {
  how = *argv[argc - 1];
  handle(SIGTRAP, handler, how == 'e' ? SA_SIGINFO : 0);
  RAISE_TRAP();
  if (signals > 1)
    marker();
  handle(SIGTRAP, handler, 0);
  RAISE_TRAP();
  return 1;
}
