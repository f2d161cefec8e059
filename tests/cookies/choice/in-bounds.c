// No guard where all accesses are provably in bounds, and always one where the
// proof has a gap.
// RUN: guards %s -O2 -fPIC -fhauberk=light | FileCheck %s -DSAFE=nothing -DUNSAFE=cookie
// RUN: guards %s -O2 -fPIC -fhauberk=cookies -fhauberk-cookies=strict \
// RUN:   | FileCheck %s -DSAFE=nothing -DUNSAFE=cookie
// RUN: guards %s -O2 -fPIC -fhauberk=baseline | FileCheck %s -DSAFE=canary -DUNSAFE=canary
// RUN: guards %s -O2 -fPIC -fhauberk=light -fstack-protector-all | FileCheck %s -DSAFE=cookie -DUNSAFE=cookie
#include "testing.h"

#define WITH(name, action)                                                     \
  int name(unsigned n, const char *from) {                                     \
    volatile char local[16];                                                   \
    (void)n, (void)from;                                                       \
    action;                                                                    \
    return local[0];                                                           \
  }
#define COPY(size) __builtin_memcpy((char *)local, from, size)

NOINLINE static void set_8(volatile char *text) { text[8] = 1; }
NOINLINE static void pass_on(volatile char *text) { set_8(text + 4); }
NOINLINE static void clamped(volatile char *local, const char *from, int n) {
  COPY(n < 16 ? n : 16);
}
NOINLINE void replaceable(volatile char *text) { *text = 1; }
__attribute__((naked)) static void assembly(volatile char *text
                                            __attribute__((unused))) {
#ifdef __x86_64__
  __asm__("movb $1, 99(%rdi); ret");
#else
  __asm__("strb wzr, [x0, #99]; ret");
#endif
}
volatile char *kept;

// clang-format off
WITH(masked, local[n & 15] = 1)                       // CHECK: masked: [[SAFE]]
WITH(copy, COPY(n & 15))                              // CHECK: copy: [[SAFE]]
WITH(callee, pass_on(local + 3))                      // CHECK: callee: [[SAFE]]

WITH(any_index, local[n] = 1)                         // CHECK: any_index: [[UNSAFE]]
WITH(one_more, local[(n & 15) + 1] = 1)               // CHECK: one_more: [[UNSAFE]]
WITH(long_copy, COPY(n & 31))                         // CHECK: long_copy: [[UNSAFE]]
WITH(negative, COPY((int)n < 16 ? (int)n : 16))       // CHECK: negative: [[UNSAFE]]
WITH(negative_callee, clamped(local, from, (int)n))   // CHECK: negative_callee: [[UNSAFE]]
WITH(far_callee, pass_on(local + 4))                  // CHECK: far_callee: [[UNSAFE]]
WITH(interposed, replaceable(local))                  // CHECK: interposed: [[UNSAFE]]
WITH(naked_callee, assembly(local))                   // CHECK: naked_callee: [[UNSAFE]]
WITH(escapes, kept = local; opaque_call(); kept = 0)  // CHECK: escapes: [[UNSAFE]]
// clang-format on

// The callee may overflow the copy, which lies in this frame.
struct name {
  char text[32];
};
void take(struct name);
// CHECK: by_value: [[UNSAFE]]
void by_value(unsigned n) {
  struct name local = {""};
  local.text[n & 15] = 1;
  take(local);
}
