// One target of an indirect call fills nothing.
// RUN: %zero/shape %t %s

#include "shape.h"

APART static void fill_one(long *out) { *out = yes; }
APART static void fill_five(long *out) { *out = five; }
APART static void fill_none(long *out) {
  (void)out;
  (void)no;
}

static void (*const fillers[])(long *) = {fill_one, fill_five};

static void leaky(void) {
  long value; // zeroed
  void (*fill)(long *) = yes ? fill_none : fill_one;
  fill(&value);
  SEND(&value, sizeof value);
}

static void safe(void) {
  long chosen, listed;
  void (*fill)(long *) = yes ? fill_five : fill_one;
  fill(&chosen);
  SEND(&chosen, sizeof chosen);
  fillers[yes](&listed);
  SEND(&listed, sizeof listed);
}
