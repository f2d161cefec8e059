// realloc's new tail, with the old block's slack.
// RUN: %zero/shape %t %s

#include "shape.h"

static char *resized(char *block) {
  if (!block)
    exit(1);
  return block;
}

static void leaky(void) {
  char *block = malloc(25);
  memset(block, 1, 25);
  block = resized(realloc(block, 300)); // zeroed
  SEND(block, 300);
  free(block);
}

static void safe(void) {
  char *block = malloc(25);
  memset(block, 1, 25);
  char *larger = realloc(block, 300);
  if (!larger)
    exit(1);
  memset(larger, five, 300);
  SEND(larger, 300);
  free(larger);
}
