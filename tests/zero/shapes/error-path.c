// An error path skips the fill.
// RUN: %zero/shape %t %s

#include "shape.h"

struct status {
  long size, time;
};

APART static int query(int fails, struct status *out) {
  if (fails)
    return -1;
  out->size = 1;
  out->time = 2;
  return 0;
}

static void leaky(void) {
  struct status s; // zeroed
  if (query(yes, &s) > 0)
    return;
  SEND(&s, sizeof s);
}

static void safe(void) {
  struct status s;
  if (query(no, &s) < 0)
    return;
  SEND(&s, sizeof s);
}
