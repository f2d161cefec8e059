// The unwinder finds a frame through its frame pointer, which a callee may have saved
// unchecked. Aimed at an outer frame of the same function, it would skip the
// handler in between.
// RUN: env FRAMES=-fno-omit-frame-pointer NO_AUDIT=1 each-level stops %t %s
#include "testing.h"

#include <hauberk.h>

static void *OuterFrame;

HAUBERK_EXEMPT("returns") NOINLINE void callee() {
  *frame_slot() = OuterFrame;
  throw 1;
}

NOINLINE void between();

NOINLINE void victim() {
  if (OuterFrame) {
    callee();
  } else {
    OuterFrame = (void *)frame_slot();
    between();
  }
  opaque_call();
}

NOINLINE void between() {
  try {
    victim();
  } catch (int) {
    _exit(1);
  }
}

int main() {
  try {
    victim();
  } catch (int) {
    marker();
  }
}
