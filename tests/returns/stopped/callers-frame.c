// RUN: each-level stops %t %s
#include "testing.h"

NOINLINE void overwrite(void *volatile *slot) {
  if (corrupting)
    *slot = (void *)marker;
}

NOINLINE int middle(void *volatile *slot) {
  overwrite(slot);
  return OPAQUE(1);
}

NOINLINE int victim(void) { return 1 + middle(return_slot()); }

int main(void) { return 1 + victim(); }
