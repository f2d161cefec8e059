// Usage: planted [code|stack|heap]
// Works for some milliseconds. PERCENT plants a real cost. With an argument, it
// works a tenth longer if that part of it lies in the upper half of a page, and
// MOVED, which adds no work, moves all three.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef PERCENT
#define PERCENT 100
#endif
#ifndef MOVED
#define MOVED 0
#endif

enum { HALF_PAGE = 2048, STEPS = 80000, BLOCK = 64 };

__attribute__((noinline, patchable_function_entry(MOVED, MOVED))) static void
work(const char *part, const void *block) {
  const void *place = NULL;
  if (strcmp(part, "code") == 0)
    place = (const void *)work;
  else if (strcmp(part, "stack") == 0)
    place = __builtin_frame_address(0);
  else if (strcmp(part, "heap") == 0)
    place = block;

  long steps = (long)STEPS * PERCENT;
  if ((uintptr_t)place / HALF_PAGE % 2)
    steps += steps / 10;
  // A chain of multiplications takes as long wherever it lies.
  for (long product = 3; steps > 0; steps--)
    __asm__ volatile("imul %0, %0" : "+r"(product));
}

int main(int argc, char **argv) {
  char above[BLOCK + MOVED];
  void *before = malloc(BLOCK + MOVED), *block = malloc(BLOCK);
  __asm__ volatile("" : : "r"(above), "r"(before) : "memory");
  work(argc > 1 ? argv[1] : "", block);
  free(block);
  free(before);
}
