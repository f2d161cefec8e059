// main -> signs -> sometimes -> aligned -> innermost, which the test defines.
#ifndef CHAIN_H
#define CHAIN_H

#include "testing.h"

int innermost(void);

NOINLINE int aligned(void) {
  _Alignas(128) volatile int local = 1;
  return innermost() + local;
}

NOINLINE int sometimes(int call) { return call ? aligned() + OPAQUE(1) : 0; }

NOINLINE int signs(void) { return sometimes(OPAQUE(1)) + OPAQUE(1); }

int main(void) { return signs() != 3; }

#endif
