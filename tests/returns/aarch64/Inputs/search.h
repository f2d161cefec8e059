// Overwrites a return address without `return_slot`, which would give the victim
// a frame pointer, and a frame on every path.
#ifndef SEARCH_H
#define SEARCH_H

#include "testing.h"

static void *volatile *top;
static void *volatile victims_address;

NOINLINE static void overwrite(void) {
  for (void *volatile *word = return_slot() + 1; word < top; ++word)
    if (*word == victims_address)
      *word = (void *)marker;
}

NOINLINE static void note_address(void) { victims_address = *return_slot(); }

// Both calls come from one place.
NOINLINE static void run(void (*victim)(void)) {
  top = return_slot();
  for (int round = 0; OPAQUE(round) < 2; ++round)
    OPAQUE(OPAQUE(round) ? victim : note_address)();
}

#endif
