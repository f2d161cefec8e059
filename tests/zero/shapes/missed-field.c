// A field that nothing sets.
// RUN: %zero/shape %t %s

#include "shape.h"

struct reply {
  int id, flags, size;
};

static void leaky(void) {
  struct reply r; // zeroed
  r.id = 1;
  r.size = 2;
  SEND(&r, sizeof r);
}

static void safe(void) {
  struct reply r;
  r.id = 1;
  r.size = 2;
  r.flags = 3;
  SEND(&r, sizeof r);
}
