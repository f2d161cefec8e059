// Variable-length arrays and alloca.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  size_t size = (size_t)five * 64;
  char array[size];                     // zeroed
  char *block = __builtin_alloca(size); // zeroed
  array[0] = block[0] = 1;
  SEND(array, size);
  SEND(block, size);
}

static void safe(void) {
  size_t size = (size_t)five * 64;
  char array[size];
  char *block = __builtin_alloca(size);
  memset(array, 1, size);
  for (size_t i = 0; i < size; i++)
    block[i] = 2;
  SEND(array, size);
  SEND(block, size);
}
