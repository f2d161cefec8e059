// A padded struct is returned in memory.
// RUN: %zero/shape %t %s

#include "shape.h"

struct reply {
  char kind;
  long id, size;
};

APART struct reply make(void) {
  struct reply r; // zeroed
  r.kind = 1;
  r.id = five;
  r.size = 3;
  return r;
}

APART struct reply make_whole(void) {
  struct reply r;
  memset(&r, five, sizeof r);
  return r;
}

static void leaky(void) {
  struct reply r = make();
  SEND(&r, sizeof r);
}

static void safe(void) {
  struct reply r = make_whole();
  SEND(&r, sizeof r);
}
