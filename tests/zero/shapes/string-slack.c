// The slack of a block from strdup, which realloc brings to light.
// RUN: %zero/shape %t %s

#include "shape.h"

static const char *volatile text = "a text of twenty-five byt";

static void leaky(void) {
  char *larger = realloc(strdup(text), 40); // zeroed
  SEND(larger, 40);
  free(larger);
}

static void safe(void) {
  char *copy = strdup(text);
  SEND(copy, strlen(copy));
  free(copy);
}
