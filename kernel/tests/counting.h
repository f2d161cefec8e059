// SPDX-License-Identifier: GPL-2.0
// Prints "NAME INSTRUCTIONS" for an operation, user and kernel mode together.
// It needs `hauberk kernel boot --count-instructions`, which makes one
// instruction one nanosecond. The median of many batches leaves out those that
// a timer interrupted.
#pragma once

#include "guest.h"

enum { BATCHES = 101 };

static uint64_t nanoseconds(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  const uint64_t per_second = 1000000000;
  return __builtin_arm_rsr64("cntvct_el0") *
         (per_second / __builtin_arm_rsr64("cntfrq_el0"));
#endif
}

static void measure(const char *name, void (*operation)(void), int batch) {
  uint64_t costs[BATCHES];
  for (int i = 0; i < BATCHES; i++) {
    uint64_t start = nanoseconds();
    for (int j = 0; j < batch; j++)
      operation();
    costs[i] = nanoseconds() - start;
  }
  qsort(costs, BATCHES, sizeof *costs, compare_words);
  uint64_t median = costs[BATCHES / 2];
  printf("%s %.0f\n", name, (double)median / batch);
}
