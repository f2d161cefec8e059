// RUN: each-level stops %t %s
#include "testing.h"

NOINLINE void fail() { throw 1; }

NOINLINE int victim() {
  try {
    if (OPAQUE(1))
      fail();
  } catch (int) {
    *return_slot() = (void *)marker;
  }
  return OPAQUE(1);
}

int main() { return 1 + victim(); }
