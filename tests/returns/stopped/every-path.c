// A function that calls on some paths only. Each case is the calls to make (none
// to both), then the point at which the address is overwritten.
// RUN: CASES="$(echo {0..3}{0..2})" each-level stops %t %s
#include "testing.h"

NOINLINE int victim(int calls, int point) {
  if (point == 0)
    *return_slot() = (void *)marker;
  if (calls & 1)
    opaque_call();
  if (OPAQUE(point) == 1)
    *return_slot() = (void *)marker;
  for (int i = OPAQUE(calls); i & 2; i = OPAQUE(0))
    opaque_call();
  if (OPAQUE(point) == 2)
    *return_slot() = (void *)marker;
  return OPAQUE(1);
}

int main(int argc, char **argv) {
  const char *digits = argv[argc - 1];
  return 1 + victim(digits[0] - '0', digits[1] - '0');
}
