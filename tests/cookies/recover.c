// Recover mode reports each site once, and goes on.
// RUN: for flags in -O0 -O2 '-O2 -flto' '-O2 -fhauberk=max'; do \
// RUN:   hauberk-cc -fhauberk=light -fhauberk-recover -fhauberk-verify $flags %s -o %t && \
// RUN:   %t 2>&1 | FileCheck %s || exit; \
// RUN: done
// CHECK: hauberk: corrupt stack cookie in victim at {{.*}}; going on in recover mode
// CHECK-NEXT: hauberk: 1000 violations in victim at
#include "overflow.h"

NOINLINE double victim(double value) {
  snug_buffer text;
  *COOKIE_ABOVE(text) ^= 1;
  return value + 1;
}

int main(void) {
  double sum = 0;
  for (int i = 0; i < 1000; ++i)
    sum = victim(sum);
  return sum != 1000;
}
