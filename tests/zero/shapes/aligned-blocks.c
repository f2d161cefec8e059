// malloc's kin.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  char *first = aligned_alloc(64, 128); // zeroed
  char *second = memalign(64, 128);     // zeroed
  void *third = NULL;
  if (posix_memalign(&third, 64, 128)) // zeroed
    exit(1);
  SEND(first, 128);
  SEND(second, 128);
  SEND(third, 128);
  free(first);
  free(second);
  free(third);
}

static void safe(void) {
  char *block = aligned_alloc(64, 128);
  memset(block, five, 128);
  SEND(block, 128);
  free(block);
}
