// Prints the cycles that one malloc and its free take, in a loop of such pairs.

#include "cycles.h"

#include <stdio.h>
#include <stdlib.h>

static size_t size;

ALIGNED static long count_allocations(void) {
  long count = 0;
  for (int call = 0; call < CALLS; call++) {
    void *volatile block = malloc(size);
    count += block != NULL;
    free(block);
  }
  return count;
}

int main(int argc, char **argv) {
  size = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  if (size == 0) {
    puts("usage: allocate BYTES");
    return 2;
  }
  print_cycles_per_call(count_allocations);
  return 0;
}
