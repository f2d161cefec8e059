// Prints the cycles that one call takes, in a loop of such calls.
//
// It needs no performance counter. A chain of dependent multiplications takes
// three cycles a link on Intel Core and AMD Zen, so timing one gives the length
// of a cycle. (Recent cores fold chains of additions.) Short batches of links
// and of calls alternate, so that both see the same clock rate, and the fastest
// of each counts, which leaves out interrupts and other processes.

#include "functions.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 400, CALLS = 20000, LINKS = 100000, CYCLES_PER_LINK = 3 };

__asm__(".pushsection .text\n"
        ".globl unprotected\n"
        ".hidden unprotected\n"
        ".type unprotected, @function\n"
        ".p2align 6\n"
        "unprotected:\n"
        "  mov %rdi, %rax\n"
        "  ret\n"
        ".size unprotected, . - unprotected\n"
        ".popsection");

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

// Always inlined, so that the calls are direct.
__attribute__((always_inline)) static inline long
count_with(long (*increment)(long)) {
  long count = 0;
#pragma clang loop unroll(disable)
  for (int call = 0; call < CALLS; call++)
    count = increment(count);
  return count;
}

ALIGNED static long count_calling(void) { return count_with(calling); }
ALIGNED static long count_leaf(void) { return count_with(leaf); }

static double nanoseconds_per_call(long (*volatile count)(void)) {
  double start = now();
  if (count() != CALLS)
    abort();
  return (now() - start) / CALLS;
}

int main(int argc, char **argv) {
  const char *kind = argc == 2 ? argv[1] : "";
  int is_leaf = strcmp(kind, "leaf") == 0;
  if (!is_leaf && strcmp(kind, "calling") != 0) {
    puts("usage: measure calling|leaf");
    return 2;
  }

  double cycle = INFINITY;
  double call = INFINITY;
  for (int batch = 0; batch < BATCHES; batch++) {
    cycle = fmin(cycle, nanoseconds_per_cycle());
    call =
        fmin(call, nanoseconds_per_call(is_leaf ? count_leaf : count_calling));
  }
  printf("%.3f cycles a call, at %.2f GHz\n", call / cycle, 1 / cycle);
  return 0;
}
