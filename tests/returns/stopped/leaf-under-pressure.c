// With no general register free, a vector register holds the address. With none
// of those either, it is signed.
// RUN: each-level stops %t %s
// RUN: each-level stops %t %s -DNO_VECTORS
#include "testing.h"

NOINLINE void victim(void) {
  __asm__ volatile("" ::: SCRATCH_REGISTERS);
#ifdef NO_VECTORS
  __asm__ volatile("" ::: VECTOR_REGISTERS);
#endif
  *return_slot() = (void *)marker;
}

int main(void) {
  victim();
  return 1;
}
