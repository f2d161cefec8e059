// An array is declared before a switch's first case. No code stands for that line,
// so the report is at the function.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) { // zeroed
  switch (yes) {
    char data[32];
  case 1:
    SEND(data, sizeof data);
  default:
    break;
  }
}

static void safe(void) {
  switch (yes) {
    char data[32];
  case 1:
    memset(data, five, sizeof data);
    SEND(data, sizeof data);
  default:
    break;
  }
}
