// The frame of a test for `shape`: `leaky` sends unwritten bytes, and its twin
// `safe` does not.
#ifndef SHAPE_H
#define SHAPE_H

#include "dirty.h"

#define SEND(data, size) ((void)!write(STDOUT_FILENO, data, size))

static volatile char pattern;

APART static void leaky(void);
APART static void safe(void);

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  void (*volatile chosen)(void) = argv[1][0] == 'l' ? leaky : safe;
  pattern = argv[2][0];
  dirty(pattern);
  chosen();
  return 0;
}

#endif
