// A conditional branch reaches 1 MiB, and this function is longer.
// RUN: CASES='0 1' each-level stops %t %s
// RUN: for level in -O0 -O2; do hauberk-cc -fhauberk-verify $level %s -o %t && %t || exit; done
#include "window.h"

NOINLINE int victim(int calls, int corrupts) {
  if (calls)
    opaque_call();
  if (corrupts)
    *return_slot() = (void *)marker;
  if (OPAQUE(calls))
    return 1;
  __asm__ volatile("b 1f\n.space 1100000\n1:");
  return OPAQUE(1);
}

NOINLINE int nest(int levels, int calls) {
  return OPAQUE(levels ? nest(levels - 1, calls) : victim(calls, 0));
}

int main(int argc, char **argv) {
  if (argc > 1)
    return victim(*argv[1] - '0', 1) + OPAQUE(0);
  for (int round = 0; round < 6; ++round)
    EXPECT(nest(round / 2, round % 2) == 1);
}
