// qsort saves the frame pointer unchecked, as every unhardened function does.
// Its callback aims that copy at the frame of the victim's caller.
#ifndef SAVED_FRAME_POINTER_H
#define SAVED_FRAME_POINTER_H

#include "testing.h"

static void *volatile *frame;

static int aim_elsewhere(const void *a, const void *b) {
  for (void *volatile *word = return_slot(); word < frame - 2; ++word)
    if (*word == (void *)frame)
      *word = frame[0];
  frame[1] = (void *)marker;
  return a < b;
}

#define SORT_WITH_OWN_FRAME()                                                  \
  do {                                                                         \
    static int pair[2];                                                        \
    frame = frame_slot();                                                      \
    qsort(pair, 2, sizeof *pair, aim_elsewhere);                               \
  } while (0)

#endif
