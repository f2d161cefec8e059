// The linker may fold the blocks that report a canary, of functions with different frames.
// RUN: hauberk-cc -O2 -fbasic-block-sections=all -ffunction-sections -fuse-ld=lld -Wl,--icf=all %s -o %t
// RUN: %t && hauberk audit --require returns %t
#include "testing.h"

#define DEFINE(size)                                                           \
  NOINLINE void with_##size(void) {                                            \
    char buffer[size];                                                         \
    (void)OPAQUE(&buffer[0]);                                                  \
    opaque_call();                                                             \
  }
DEFINE(16)
DEFINE(64)

int main(void) {
  with_16();
  with_64();
}
