// A context is checked before it is resumed, wherever it was made.
// REQUIRES: glibc
// RUN: export CORRUPT='saved context'
// RUN: CASES='gs gw ms mw ws' each-link stops %t %s
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=setcontext %s -o %t && diverted %t gs
#include "signals.h"

static ucontext_t context, other;
static const char *how;

static void victim(void) {
  if (corrupting)
    registers_of(&context)[PC] = (greg_t)marker;
  how[1] == 's' ? setcontext(&context) : swapcontext(&other, &context);
}

int main(int argc, char **argv) {
  how = argv[argc - 1];
  if (*how == 'w') {
    make_coroutine(&other, victim, NULL);
    swapcontext(&context, &other);
  }
  if (*how == 'm')
    make_coroutine(&context, nothing, NULL);
  else
    getcontext(&context);
  victim();
  return 1;
}
