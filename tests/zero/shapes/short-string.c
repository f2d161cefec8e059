// A short string in a long array that is sent whole.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  char name[64]; // zeroed
  snprintf(name, sizeof name, "user %d", five);
  SEND(name, sizeof name);
}

static void safe(void) {
  char name[64];
  snprintf(name, sizeof name, "user %d", five);
  SEND(name, strlen(name));
}
