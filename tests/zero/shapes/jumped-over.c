// A goto passes a declaration, and its initialiser, by.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  if (yes)
    goto send;
  char data[32] = "hello"; // zeroed
  data[five] = 1;
send:
  SEND(data, sizeof data);
}

static void safe(void) {
  if (no)
    return;
  char data[32] = "hello";
  SEND(data, sizeof data);
}
