// r10 and r11, which the MAC routine uses, may carry values or be preserved.
// REQUIRES: x86_64
// RUN: NO_AUDIT=1 each-level runs %t %s
#include "testing.h"

#pragma clang diagnostic ignored "-Wexcessive-regsave"

__attribute__((naked, used)) static long read_r11_across(void (*callee)(void)) {
  __asm__("push %rax; mov $42, %r11; mov $7, %r10; call *%rdi;"
          "lea (%r11,%r10), %rax; pop %rcx; ret");
}

NOINLINE __attribute__((no_caller_saved_registers)) void
preserves_everything(void) {
  static volatile int calls;
  if (calls++)
    opaque_call();
}

NOINLINE long keeps_r10_and_r11(int call) {
  register long a __asm__("r10") = OPAQUE(3);
  register long b __asm__("r11") = OPAQUE(4);
  __asm__ volatile("" : "+r"(a), "+r"(b));
  long first = a, second = b;
  if (call)
    opaque_call();
  return first * 10 + second;
}

NOINLINE long double x87(long double value, int call) {
  if (call)
    opaque_call();
  (void)OPAQUE(call);
  return value * 2;
}

int main(void) {
  for (int call = 0; call < 2; ++call) {
    EXPECT(read_r11_across((void (*)(void))preserves_everything) == 49);
    EXPECT(keeps_r10_and_r11(call) == 34);
    EXPECT(x87(OPAQUE(1.5L), call) == 3);
  }
  return 0;
}
