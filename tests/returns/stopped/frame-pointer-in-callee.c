// With the frame pointer aimed at another valid frame, the check must not look there.
// RUN: FRAMES=-fno-omit-frame-pointer each-level stops %t %s
#include "saved_frame_pointer.h"

NOINLINE int victim(void) {
  SORT_WITH_OWN_FRAME();
  __asm__ volatile("");
  return 1;
}

int main(void) { return victim() + OPAQUE(1); }
