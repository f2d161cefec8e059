// malloc is called through a pointer.
// RUN: %zero/shape %t %s

#include "shape.h"

static void *(*volatile allocate)(size_t) = malloc;
static void *(*volatile resize)(void *, size_t) = realloc;

static void leaky(void) {
  char *block = allocate(40);
  SEND(block, 40);
  block = resize(block, 400);
  SEND(block, 400);
  free(block);
}

static void safe(void) { SEND("safe", 4); }
