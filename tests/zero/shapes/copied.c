// Unwritten bytes travel with a copy, and count only if the copy sends them.
// RUN: %zero/shape %t %s

#include "shape.h"

struct record {
  char name[24];
  long id;
};

APART static void set_id(struct record *r) { r->id = five; }

static void leaky(void) {
  struct record from; // zeroed
  set_id(&from);
  struct record to = from;
  SEND(&to, sizeof to);
}

static void safe(void) {
  struct record from;
  set_id(&from);
  struct record to = from;
  SEND(&to.id, sizeof to.id);
}
