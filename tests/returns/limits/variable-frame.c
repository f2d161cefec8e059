// Limit: a frame with alloca or extra alignment is found through rbp alone. If
// a callee saves that unchecked, it can be aimed at another valid frame, and the
// function returns as that one would.
// RUN: hauberk-cc -O2 -fno-stack-protector -fno-omit-frame-pointer %s -o %t && diverted %t
#include "saved_frame_pointer.h"

#include <alloca.h>

NOINLINE int victim(size_t size) {
  void *volatile block = alloca(size);
  SORT_WITH_OWN_FRAME();
  return block != NULL;
}

NOINLINE void skipped(void) {
  victim(OPAQUE(16));
  if (OPAQUE(1))
    _exit(1);
}

int main(void) {
  skipped();
  marker();
}
