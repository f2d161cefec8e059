// The slot is reached through a pointer, so that the function needs a frame on
// one path only. It is overwritten before, inside or after that frame.
// On arm64 there is no slot outside the frame. See ../aarch64/frames.c.
// REQUIRES: x86_64
// RUN: CASES='00 02 10 11 12' each-level stops %t %s
#include "testing.h"

void *volatile *volatile slot;
volatile int point;

NOINLINE void overwrite_at_1(void) {
  if (point == 1)
    *slot = (void *)marker;
}

NOINLINE void victim(int call) {
  if (point == 0)
    *slot = (void *)marker;
  if (call)
    overwrite_at_1();
  if (point == 2)
    *slot = (void *)marker;
}

NOINLINE void find_slot(int unused) {
  slot = return_slot() + OPAQUE(unused & 0);
}

int main(int argc, char **argv) {
  point = argv[argc - 1][1] - '0';
  find_slot(argc);
  victim(argv[argc - 1][0] - '0');
  return 1;
}
