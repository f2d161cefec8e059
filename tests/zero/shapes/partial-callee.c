// A callee fills only some fields.
// RUN: %zero/shape %t %s

#include "shape.h"

struct reply {
  int id, flags;
};

APART static void set_id(struct reply *r) { r->id = five; }

APART static void set_all(struct reply *r) {
  set_id(r);
  r->flags = yes;
}

APART static void send_all(const void *data, size_t size) { SEND(data, size); }

static void leaky(void) {
  struct reply r; // zeroed
  set_id(&r);
  send_all(&r, sizeof r);
}

static void safe(void) {
  struct reply r, head;
  set_all(&r);
  send_all(&r, sizeof r);
  set_id(&head);
  send_all(&head, sizeof head.id);
}
