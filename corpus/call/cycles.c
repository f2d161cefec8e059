// Times calls in cycles, and needs no performance counter.
//
// A chain of dependent multiplications takes three cycles a link on Intel Core
// and AMD Zen, so timing one gives the length of a cycle. (Recent cores fold
// chains of additions.) Short batches of links and of calls alternate, so that
// both see the same clock rate, and the fastest of each counts, which leaves
// out interrupts and other processes.

#include "cycles.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 400, LINKS = 100000, CYCLES_PER_LINK = 3 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double nanoseconds_per_cycle(void) {
  long product = 3;
  double start = now();
  for (int link = 0; link < LINKS; link++)
    __asm__ volatile("imul %0, %0" : "+r"(product) : : "cc", "memory");
  return (now() - start) / (LINKS * CYCLES_PER_LINK);
}

static double nanoseconds_per_call(long (*volatile count)(void)) {
  double start = now();
  if (count() != CALLS)
    abort();
  return (now() - start) / CALLS;
}

void print_cycles_per_call(long (*count)(void)) {
  double cycle = INFINITY;
  double call = INFINITY;
  for (int batch = 0; batch < BATCHES; batch++) {
    cycle = fmin(cycle, nanoseconds_per_cycle());
    call = fmin(call, nanoseconds_per_call(count));
  }
  printf("%.3f cycles a call, at %.2f GHz\n", call / cycle, 1 / cycle);
}
