// A scalar, which the optimiser would fold to anything.
// RUN: env LEVELS=-O0 %zero/shape %t %s

#include "shape.h"

APART static void send_number(long number) { SEND(&number, sizeof number); }

static void leaky(void) {
  long number; // zeroed
  if (no)      // NOLINT(clang-diagnostic-sometimes-uninitialized)
    number = 1;
  send_number(number);
}

static void safe(void) {
  long number;
  if (no)
    number = 1;
  else
    number = 2;
  send_number(number);
}
