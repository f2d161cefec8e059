// The store keeps out of the way of a mapped block, which so moves only as often
// as in a plain build: about each time that it doubles.
// The emulator places mappings otherwise.
// REQUIRES: !qemu-user, glibc
// RUN: hauberk-cc -O2 %s -o %t && %t
#include "handlers.h"

#include <stdint.h>

enum { COUNT = 500000, MOST_MOVES = 20 };

int main(void) {
  static handler *all;
  int moves = 0;
  for (size_t i = 0; i < COUNT; ++i) {
    uintptr_t before = OPAQUE((uintptr_t)all);
    all = (handler *)realloc((void *)all, (i + 1) * sizeof *all);
    moves += OPAQUE((uintptr_t)all) != before;
    all[i] = i % 2 ? two : one;
  }
  for (size_t i = 0; i < COUNT; ++i)
    EXPECT(through(&all[i]) == 1 + (int)(i % 2));
  EXPECT(moves <= MOST_MOVES);
  return 0;
}
