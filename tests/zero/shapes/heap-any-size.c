// A block whose size is known only at run time.
// RUN: %zero/shape %t %s

#include "shape.h"

struct packet {
  long size;
  char data[];
};

static void leaky(void) {
  size_t size = five;
  struct packet *p = malloc(sizeof *p + size + 1); // zeroed
  if (!p)
    return;
  p->size = 1;
  memset(p->data, 2, size);
  SEND(p, sizeof *p + size + 1);
  free(p);
}

static void safe(void) {
  size_t size = five;
  struct packet *p = malloc(sizeof *p + size + 1);
  if (!p)
    return;
  p->size = 1;
  memset(p->data, 2, size);
  p->data[size] = 3;
  SEND(p, sizeof *p + size + 1);
  free(p);
}
