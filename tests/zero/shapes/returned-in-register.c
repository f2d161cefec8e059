// A padded struct is returned in a register.
// RUN: env FOLDED='-O2,-O2 -flto' %zero/shape %t %s

#include "shape.h"

struct reply {
  char kind;
  int id;
};
struct whole {
  int kind, id;
};

APART struct reply make(void) {
  struct reply r; // zeroed
  r.kind = 1;
  r.id = five;
  return r;
}

APART struct whole make_whole(void) {
  struct whole r;
  r.kind = 1;
  r.id = five;
  return r;
}

static void leaky(void) {
  struct reply r = make();
  SEND(&r, sizeof r);
}

static void safe(void) {
  struct whole r = make_whole();
  SEND(&r, sizeof r);
}
