// REQUIRES: perf, !qemu-user
// RUN: hauberk-cc -O2 -g -fno-omit-frame-pointer %s -o %t
// RUN: for method in fp dwarf; do \
// RUN:   perf record -q -N -e cpu-clock:u -F 500 --call-graph $method -o %t.data %t || exit; \
// RUN:   perf script -i %t.data -F ip,sym --no-inline | FileCheck %s || exit; \
// RUN: done
// CHECK:      innermost
// CHECK:      {{ }}aligned
// CHECK-NEXT: {{ }}sometimes
// CHECK-NEXT: {{ }}signs
// CHECK-NEXT: {{ }}main
#include "chain.h"

#include <time.h>

NOINLINE int innermost(void) {
  while (clock() < CLOCKS_PER_SEC / 10)
    for (int i = 0; i < OPAQUE(100000); ++i)
      ;
  return 0;
}
