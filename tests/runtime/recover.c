// A site that is hit a million times gives one report and a count. The program
// goes on as a plain build would, with its results and errno intact.
// RUN: NO_AUDIT=1 each-level runs %t %s -fhauberk-recover
// RUN: for level in -O0 -O2; do \
// RUN:   hauberk-cc $level -fhauberk-recover %s -o %t || exit; \
// RUN:   %t 1000000 2>&1 | FileCheck %s --implicit-check-not=hauberk: || exit; \
// RUN: done
// CHECK: hauberk: corrupt return address {{.*}}in leaf at {{.*}}; going on in recover mode
// CHECK: hauberk: corrupt return address {{.*}}in caller at {{.*}}; going on in recover mode
// CHECK-DAG: hauberk: 1000000 violations in leaf at
// CHECK-DAG: hauberk: 1000000 violations in caller at
// RUN: hauberk-cc -O2 %s -o %t && stopped %t 1
#include "testing.h"

#include <errno.h>

// Sends a return on to where it was meant to go, as a tracer's hook does.
__attribute__((used, visibility("hidden"))) void *volatile original;
__attribute__((naked)) static void detour(void) {
#ifdef __x86_64__
  __asm__("jmp *original(%rip)");
#else
  __asm__("adrp x16, original; ldr x16, [x16, :lo12:original]; br x16");
#endif
}

NOINLINE double leaf(double value) {
  original = *return_slot();
  *return_slot() = (void *)detour;
  return value * 2;
}

NOINLINE long caller(long value) {
  opaque_call();
  original = *return_slot();
  *return_slot() = (void *)detour;
  return OPAQUE(value) + 1;
}

int main(int argc, char **argv) {
  long count = strtol(argv[argc - 1], NULL, 10);
  for (long i = 0; i < (count ? count : 3); ++i) {
    errno = EDOM;
    EXPECT(leaf((double)i) == 2.0 * (double)i && caller(i) == i + 1);
    EXPECT(*(volatile int *)&errno == EDOM);
  }
  return 0;
}
