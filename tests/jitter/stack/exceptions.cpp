// A caught exception leaves the stack pointer where it was, with arguments on the stack too.
// RUN: for flags in -O0 -O2 '-Os -fno-hauberk=returns'; do \
// RUN:   hauberk-c++ -fhauberk=max -fhauberk-verify $flags %s -o %t && %t || exit; \
// RUN: done
#include "testing.h"

struct Big {
  long words[7];
};

static int destroyed;
struct Guard {
  ~Guard() { ++destroyed; }
};

NOINLINE static void bare() { throw 1; }
NOINLINE static void copied(Big big) { throw static_cast<int>(big.words[6]); }
NOINLINE void pushed(long a, long b, long c, long d, long e, long f, long g) {
  const Guard guard;
  throw static_cast<int>(a + b + c + d + e + f + g);
}

__attribute__((always_inline)) static inline char *stack_pointer() {
  char *pointer = nullptr;
  __asm__ volatile(ASM_READ_SP : "=r"(pointer));
  return pointer;
}

template <bool pushes> NOINLINE static void catch_often() {
  opaque_call(); // the function has shifted by now, if it does
  const char *before = stack_pointer();
  int sum = 0;
  for (int round = 0; round < 99; ++round) {
    try {
      if (round % 3 == 0)
        bare();
      if (pushes && round % 3 == 1)
        pushed(0, 0, 0, 0, 0, 0, 1);
      copied({{0, 0, 0, 0, 0, 0, 1}});
    } catch (int thrown) {
      sum += thrown;
    }
  }
  EXPECT(sum == 99 && stack_pointer() == before);
}

int main() {
  catch_often<false>();
  catch_often<true>();
  EXPECT(destroyed == 33);
}
