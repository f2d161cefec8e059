// The padding after the last field.
// RUN: %zero/shape %t %s

#include "shape.h"

struct reply {
  long id;
  char kind;
};

static void leaky(void) {
  struct reply r; // zeroed
  r.id = 1;
  r.kind = 2;
  SEND(&r, sizeof r);
}

static void safe(void) {
  struct reply r;
  r.id = 1;
  r.kind = 2;
  SEND(&r, sizeof r.id + 1);
}
