// Limit: some frames cannot have a moving stack pointer. Their functions shift
// nothing, and the audit names them.
// REQUIRES: x86_64
// RUN: hauberk-cc -O2 -fhauberk=max -fhauberk-verify %s -o %t && %t
// RUN: not hauberk audit --require jitter %t --checks jitter | FileCheck %s
// CHECK-DAG: uses_rbx
// CHECK-DAG: uses_rbp
// CHECK-DAG: passes_aligned
#include "testing.h"

NOINLINE void uses_rbx(void) {
  _Alignas(64) volatile int local = 1;
  __asm__ volatile("xor %%ebx, %%ebx" : : : "rbx", "memory");
  opaque_call();
  EXPECT(local == 1);
}

NOINLINE void uses_rbp(void) {
  volatile int local = 1;
  __asm__ volatile("xor %%ebp, %%ebp" : : : "rbp", "memory");
  opaque_call();
  EXPECT(local == 1);
}

struct aligned {
  _Alignas(64) int value;
};

NOINLINE void take(struct aligned argument) {
  EXPECT(OPAQUE((unsigned long)&argument) % 64 == 0 && argument.value == 1);
}

NOINLINE void passes_aligned(void) { take((struct aligned){OPAQUE(1)}); }

int main(void) {
  for (int round = 0; round < 40; ++round) {
    uses_rbx();
    uses_rbp();
    passes_aligned();
  }
}
