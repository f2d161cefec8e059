#ifndef HANDLERS_H
#define HANDLERS_H

#include "testing.h"

typedef int (*handler)(int);

NOINLINE static int one(int value) { return value + 1; }
NOINLINE static int two(int value) { return value + 2; }
NOINLINE static int evil(int value) {
  marker();
  return value;
}

struct small {
  long key;
  handler run;
};

struct big {
  long padding[3];
  handler run;
};

// What it returns tells which function was in the slot.
NOINLINE static int through(const handler *slot) { return (*slot)(0); }

#endif
