// The routines use x11 to x17, v30 and v31. Those may carry values, or be preserved.
// RUN: NO_AUDIT=1 each-level runs %t %s
// RUN: env NO_AUDIT=1 WITH=max FRAMES=-fno-omit-frame-pointer each-level runs %t %s
#include "testing.h"

#define BODY                                                                   \
  {                                                                            \
    static void (*volatile slot)(void);                                        \
    slot = opaque_call;                                                        \
    if (calls)                                                                 \
      slot();                                                                  \
  }
NOINLINE __attribute__((preserve_most)) void keeps_most(int calls) BODY NOINLINE
    __attribute__((preserve_all)) void keeps_all(int calls) BODY

    // The sum of x11 to x15, and that of the lanes of v30 and v31.
    struct sums {
  long general, vector;
};

__attribute__((naked, noinline)) static struct sums read_across(int calls,
                                                                void *callee) {
  __asm__("stp x29, x30, [sp, #-16]!;"
          "mov x11, #1; mov x12, #2; mov x13, #4; mov x14, #8; mov x15, #16;"
          "dup v30.2d, x11; dup v31.2d, x13; blr x1;"
          "add x0, x11, x12; add x0, x0, x13; add x0, x0, x14; add x0, x0, x15;"
          "add v30.2d, v30.2d, v31.2d; addp d30, v30.2d; fmov x1, d30;"
          "ldp x29, x30, [sp], #16; ret");
}

NOINLINE long keeps_x14_and_x15(int calls) {
  register long a __asm__("x14") = OPAQUE(3);
  register long b __asm__("x15") = OPAQUE(4);
  __asm__ volatile("" : "+r"(a), "+r"(b));
  long first = a, second = b;
  if (calls)
    opaque_call();
  return first * 10 + second;
}

struct large {
  long words[4];
};

// The place for its result arrives in x8.
NOINLINE struct large returns_large(int calls) {
  if (calls)
    opaque_call();
  return (struct large){{1, 2, 3, OPAQUE(4)}};
}

// With each state of the window.
NOINLINE void nest(int levels, int calls) {
  if (levels)
    nest(levels - 1, calls);
  EXPECT(read_across(calls, (void *)keeps_most).general == 31);
  struct sums sums = read_across(calls, (void *)keeps_all);
  EXPECT(sums.general == 31 && sums.vector == 10);
  EXPECT(keeps_x14_and_x15(calls) == 34);
  EXPECT(returns_large(calls).words[3] == 4);
}

int main(void) {
  for (int calls = 0; calls < 2; ++calls)
    nest(OPAQUE(3), calls);
}
