// A heap buffer is sent beyond its filled length: 8 bytes, of which 5 are filled.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  char *text = malloc(8); // zeroed
  if (!text)
    return;
  memset(text, 1, 5);
  SEND(text, 8);
  free(text);
}

static void safe(void) {
  size_t filled = five;
  char *text = malloc(8);
  if (!text)
    return;
  memset(text, 1, filled);
  SEND(text, filled);
  free(text);
}
