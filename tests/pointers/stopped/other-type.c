// A function pointer is overwritten with a valid one of another type.
// RUN: each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

handler slot = one;
void (*other)(void) = marker;

NOINLINE int victim(void) {
  corrupt('o', &slot, &other);
  return slot(0);
}

int main(void) { return 1 + victim(); }
