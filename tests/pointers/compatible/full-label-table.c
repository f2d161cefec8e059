// Labels fill this table, so no index leads to the alarm.
// RUN: each-level runs %t %s
#include "testing.h"

NOINLINE int choose(int number) {
  static void *const labels[] = {&&even, &&odd};
  goto *labels[number & 1];
even:
  opaque_call();
  return 2;
odd:
  return 1;
}

int main(void) { return choose(OPAQUE(0)) + choose(OPAQUE(1)) - 3; }
