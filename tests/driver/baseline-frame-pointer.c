// Inline assembly may clobber the frame pointer, whether the frame has locals or
// not. Clang's own stack-clash probes get one of the two wrong.
// REQUIRES: x86_64
// RUN: for with in baseline default; do \
// RUN:   hauberk-cc -O2 -fhauberk=$with -fhauberk-verify -fno-omit-frame-pointer -w %s -o %t && %t || exit; \
// RUN: done
// RUN: hauberk audit --require returns %t
#include "testing.h"

NOINLINE static int other(void) { return OPAQUE(1); }

#define CLOBBERS(name, ...)                                                    \
  NOINLINE static int name(void) {                                             \
    __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp", __VA_ARGS__);               \
    other();                                                                   \
    return __builtin_return_address(0) != 0;                                   \
  }
CLOBBERS(odd, "rbx")
CLOBBERS(even, "rbx", "r12")

int main(void) {
  EXPECT(odd() && even());
  return 0;
}
