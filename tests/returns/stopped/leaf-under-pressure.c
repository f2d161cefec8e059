// With no general register free, a vector register holds the address. With none
// of those either, it is signed.
// RUN: each-level stops %t %s
// RUN: each-level stops %t %s -DNO_VECTORS
#include "testing.h"

NOINLINE void victim(void) {
  __asm__ volatile("" ::
                       : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10",
                         "r11");
#ifdef NO_VECTORS
  __asm__ volatile("" ::
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
                         "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                         "xmm13", "xmm14", "xmm15");
#endif
  *return_slot() = (void *)marker;
}

int main(void) {
  victim();
  return 1;
}
