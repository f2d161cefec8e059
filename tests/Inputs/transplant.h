// Calls `victim` twice, and gives the second call the whole frame of the first:
// a true return address, with its tag and its saved frame pointer.
#ifndef TRANSPLANT_H
#define TRANSPLANT_H

#include "window.h"

static volatile int calls;

NOINLINE static void save_then_restore(void *volatile *last) {
  static void *saved[64];
  void **copy = saved;
  for (void *volatile *word = END_OF_FRAME(); word <= last; ++word, ++copy) {
    if (calls == 0)
      *copy = *word;
    else
      *word = *copy;
  }
  ++calls;
}

NOINLINE static int victim(void) {
  SPILL_IF_ASKED();
  save_then_restore(END_OF_FRAME() - 1);
  return OPAQUE(1);
}
#define victim() (FILL_WINDOW_IF_ASKED(), victim())

// The second frame lies `distance` bytes below the first.
NOINLINE static int transplant(size_t distance) {
  victim();
  if (calls != 1)
    marker();
  void *volatile padding = alloca(distance);
  return victim() + (padding != NULL);
}

#endif
