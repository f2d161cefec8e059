// Only a union's smaller member is set.
// RUN: %zero/shape %t %s

#include "shape.h"

union value {
  char small;
  long large;
};

static void leaky(void) {
  union value v; // zeroed
  v.small = 1;
  SEND(&v, sizeof v);
}

static void safe(void) {
  union value v;
  v.large = five;
  v.small = 1;
  SEND(&v, sizeof v);
}
