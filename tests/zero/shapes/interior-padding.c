// The padding between two fields.
// RUN: %zero/shape %t %s

#include "shape.h"

struct reply {
  char kind;
  long id;
};

static void leaky(void) {
  struct reply r; // zeroed
  r.id = 1;
  r.kind = 2;
  SEND(&r, sizeof r);
}

static void safe(void) {
  struct reply r;
  memset(&r, 3, sizeof r);
  r.id = 1;
  r.kind = 2;
  SEND(&r, sizeof r);
}
