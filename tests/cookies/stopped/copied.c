// An overflow puts back what it has read from another frame: of the same
// function further up, or of another function at the very same address. That
// passes for an ordinary canary.
// RUN: CASES='deeper sibling' each-level stops %t %s
// RUN: clang -O2 -fstack-protector-all %s -o %t && diverted %t deeper && diverted %t sibling
#include "overflow.h"

static uintptr_t copy;
static volatile uintptr_t *copied_from;
static int same_address, levels;

NOINLINE static void read_or_forge(char *start, volatile uintptr_t *slot,
                                   void *volatile *return_address) {
  if (!copied_from) {
    copy = *slot;
    copied_from = slot;
    return;
  }
  EXPECT((slot == copied_from) == same_address);
  overflow_with(start, return_address, (void *)marker);
  if (corrupting && COOKIE_WORDS)
    *slot = copy;
}

#define FRAME(name)                                                            \
  NOINLINE int name(void) {                                                    \
    snug_buffer text;                                                          \
    read_or_forge(text, COOKIE_ABOVE(text), return_slot());                    \
    return (levels-- > 0 ? name() : 0) + OPAQUE(0);                            \
  }
FRAME(sibling)
FRAME(victim)

int main(int argc, char **argv) {
  // Where buffers have a stack of their own, this lies above them.
  char room[64];
  OPAQUE(&room[0]);
  same_address = argv[argc - 1][0] == 's';
  if (same_address)
    sibling();
  else
    levels = 1; // The outer frame reads, and the inner one overflows.
  _exit(victim());
}
