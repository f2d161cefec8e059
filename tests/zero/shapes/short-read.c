// read may fill less than it was asked to.
// RUN: %zero/shape %t %s

#include "shape.h"

static int short_input(void) {
  int ends[2];
  if (pipe(ends) || write(ends[1], "abc", 3) != 3)
    exit(1);
  return ends[0];
}

static void leaky(void) {
  char data[64]; // zeroed
  if (read(short_input(), data, sizeof data) > 0)
    SEND(data, sizeof data);
}

static void safe(void) {
  char data[64];
  int got = (int)read(short_input(), data, sizeof data);
  if (got > 0)
    SEND(data, got);
}
