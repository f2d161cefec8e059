// A buffer overflows in sequence onto the return address. In the case `leaked`
// the canary is written back as it was, so only the MAC is left to notice.
// RUN: CASES=leaked each-level stops %t %s
// RUN: hauberk-cc -O2 -fno-stack-protector %s -o %t && stopped %t blind
#include "canary.h"
#include "testing.h"

enum { LENGTH = 4, TOO_MANY = 16 };

NOINLINE void fill(void *volatile *buffer, int knows_canary) {
  for (int i = 0; i < (corrupting ? TOO_MANY : LENGTH); ++i)
    if (i < LENGTH || !knows_canary || buffer[i] != canary())
      buffer[i] = (void *)marker;
}

NOINLINE int victim(int knows_canary) {
  void *buffer[LENGTH];
  fill(OPAQUE(&buffer[0]), knows_canary);
  return OPAQUE(1);
}

int main(int argc, char **argv) {
  // Where buffers have a stack of their own, the overflow ends here.
  void *room[TOO_MANY];
  OPAQUE(&room[0]);
  return 1 + victim(argv[argc - 1][0] == 'l');
}
