// Limit: a function that needs the base pointer or the window for itself shifts
// nothing, and the audit names it.
// RUN: hauberk-cc -O2 -fhauberk=max -fhauberk-verify %s -o %t && %t
// RUN: not hauberk audit --require jitter %t --checks jitter | FileCheck %s
// CHECK-DAG: uses_base_pointer
// CHECK-DAG: uses_window
#include "testing.h"

NOINLINE void uses_base_pointer(void) {
  _Alignas(64) volatile int local = 1;
  __asm__ volatile(ASM_CLEAR_BASE_POINTER : : : BASE_POINTER, "memory");
  opaque_call();
  EXPECT(local == 1);
}

NOINLINE void uses_window(void) {
  volatile int local = 1;
  __asm__ volatile("" : : : WINDOW_NEWEST, "memory");
  opaque_call();
  EXPECT(local == 1);
}

int main(void) {
  for (int round = 0; round < 40; ++round) {
    uses_base_pointer();
    uses_window();
  }
}
