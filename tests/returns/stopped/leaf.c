// RUN: each-level stops %t %s
#include "testing.h"

NOINLINE void victim(void) { *return_slot() = (void *)marker; }

int main(void) {
  victim();
  return 1;
}
