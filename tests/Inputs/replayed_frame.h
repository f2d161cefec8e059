// The second call of `victim` writes the frame of the first back where that was.
#ifndef REPLAYED_FRAME_H
#define REPLAYED_FRAME_H

#include "window.h"

static void *volatile *first, *volatile *last;
static void *saved[64];
static volatile int calls;
static long word; // not in the frame, which it would copy over itself

NOINLINE static void victim(void) {
  SPILL_IF_ASKED();
  opaque_call();
  if (calls++ == 0) {
    __asm__ volatile(ASM_READ_SP : "=r"(first));
    last = END_OF_FRAME() - 1;
    for (word = 0; word <= last - first; ++word)
      saved[word] = first[word];
  } else if (corrupting) {
    for (word = 0; word <= last - first; ++word)
      first[word] = saved[word];
  }
}
#define victim() (FILL_WINDOW_IF_ASKED(), victim())

#endif
