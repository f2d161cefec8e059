// No handler can change the return address in x30, not even for one with a tag,
// nor an entry of the window. With pac-ret those entries are signed.
// RUN: export CORRUPT='signal context'
// RUN: CASES='plain editing tagged' each-link stops %t %s
// RUN: for flags in '' -mbranch-protection=pac-ret; do \
// RUN:   hauberk-cc -O2 -D_GNU_SOURCE $flags %s -o %t && stopped %t window && %t number || exit; done
#include "signals.h"

static char how;

static void overwrite(int number, siginfo_t *info, void *argument) {
  (void)number, (void)info;
  enum { LINK = 30 };
  const greg_t address_bits = (1UL << 48) - 1, tag = 0x2aUL << 56;
  greg_t *saved = registers_of(FIND_CONTEXT(argument));
  if (how == 'w')
    saved[NEWEST] = (saved[NEWEST] & ~address_bits) | (greg_t)marker;
  else if (how == 'n')
    saved[RESULT] = (greg_t)marker;
  else
    saved[LINK] = (greg_t)marker | (how == 't' ? tag : 0);
}

NOINLINE static void leaf(void) { RAISE_TRAP(); }

int main(int argc, char **argv) {
  how = *argv[argc - 1];
  handle(SIGTRAP, overwrite, how == 'p' ? 0 : SA_SIGINFO);
  leaf();
  return 0;
}
