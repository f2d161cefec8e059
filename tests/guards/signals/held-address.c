// Even a handler that edits its context cannot change a return address that the
// interrupted function holds in a register.
// RUN: export CORRUPT='signal context' && CASES='g v' each-link stops %t %s
// The check needs no descriptor.
// RUN: %if !qemu-user %{ stopped prlimit --nofile=3 %t g %}
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signals %s -o %t
// RUN: diverted %t g && diverted %t v
#include "signals.h"

#ifdef __x86_64__
#define LINK_REGISTER
#else
#define LINK_REGISTER , "x30"
#endif
static void *volatile *volatile slot;

static void overwrite(int number, siginfo_t *info, void *context) {
  greg_t *saved = registers_of(context);
  EXPECT(number == info->si_signo);
  for (int i = 0; i < SP; ++i)
    if (saved[i] == (greg_t)*slot)
      saved[i] = (greg_t)marker;
  for (int i = 0; i < VECTORS; ++i)
    if (*vector_of(context, i) == (uintptr_t)*slot)
      set_vector(context, i, (uintptr_t)marker);
  *slot = (void *)marker;
}

NOINLINE static void in_general_register(void) {
  slot = return_slot();
  RAISE_TRAP();
}

NOINLINE static void in_vector_register(void) {
  slot = return_slot();
  __asm__ volatile("" : : : SCRATCH_REGISTERS LINK_REGISTER);
  RAISE_TRAP();
}

int main(int argc, char **argv) {
  handle(SIGTRAP, overwrite, SA_SIGINFO);
  argv[argc - 1][0] == 'g' ? in_general_register() : in_vector_register();
  return 1;
}
