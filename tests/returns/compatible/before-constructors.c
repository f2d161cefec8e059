// Resolvers and preinit functions run before the runtime's constructor, and in a
// static program before libc has set itself up.
// REQUIRES: glibc
// RUN: NO_AUDIT=1 each-level runs %t %s
// RUN: FRAMES=-fomit-frame-pointer NO_AUDIT=1 each-level runs %t %s -static
// RUN: FRAMES=-fomit-frame-pointer NO_AUDIT=1 each-level runs %t %s -static-pie
// RUN: hauberk-cc -O2 -fuse-ld=bfd %s -o %t && %t
// RUN: hauberk-cc -O2 -fuse-ld=bfd -static %s -o %t && %t
#include "testing.h"

static volatile int early_calls;

NOINLINE double inner(double value) {
  ++early_calls;
  return value;
}
NOINLINE double outer(double value) { return inner(value) + value; }

static int right(void) { return 1; }
static int wrong(void) { return 0; }
NOINLINE int (*resolve(void))(void) { return outer(1.5) == 3 ? right : wrong; }
int resolved(void) __attribute__((ifunc("resolve")));

// On arm64, clones need compiler-rt.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
int cloned(int value) {
  return (int)outer(value);
}

static void preinit(void) { outer(0); }
__attribute__((section(".preinit_array"),
               used)) static void (*entry)(void) = preinit;

__attribute__((constructor(101))) static void constructor(void) { outer(0); }

int main(void) {
  EXPECT(resolved());
  EXPECT(early_calls >= 3);
  EXPECT(cloned(2) == 4);
  return 0;
}
