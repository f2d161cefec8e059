// A signal handler may throw, or cancel its thread, wherever the signal lands.
// This stops after every instruction, and from each a search for a
// handler runs the personality routine of every frame. None may raise the alarm.
// REQUIRES: glibc
// RUN: each-level runs %t %s -lgcc_s
// RUN: for option in -fhauberk-recover -fno-plt -fPIC -Oz \
// RUN:     -mstackrealign -fstack-protector-all -fsanitize=kcfi -lunwind \
// RUN:     %if x86_64 %{ -fbasic-block-sections=all -pg\ -mfentry %} %else %{ -mbranch-protection=standard -pg %} \
// RUN:     -fhauberk=max; do \
// RUN:   echo $option; rm -rf %t.d; mkdir %t.d; cd %t.d; \
// RUN:   hauberk-cc -fhauberk-verify -O2 $option %s -lgcc_s -o program || exit; \
// RUN:   ./program 2>errors && count 0 <errors || exit; \
// RUN: done
#include "stepping.h"

#include <alloca.h>
#include <setjmp.h>
#include <unwind.h>

static volatile int stepping, steps, jumping;
static jmp_buf back;
_Thread_local int per_thread;

struct large {
  long words[40];
};

NOINLINE int leaf(volatile int *value) { return ++*value; }

NOINLINE long many(long a, long b, long c, long d, long e, long f, long g,
                   long h, long i) {
  opaque_call();
  return a + b + c + d + e + f + g + h + i;
}

NOINLINE long by_value(struct large large) { return large.words[OPAQUE(3)]; }

NOINLINE long sometimes(int calls) {
  if (calls == 0)
    return per_thread++;
  volatile int value = 0;
  if (calls & 1)
    leaf(&value);
  if (OPAQUE(calls) & 2)
    value += (int)many(value, 2, 3, 4, 5, 6, 7, 8, 9);
  return value;
}

NOINLINE long pushes_and_copies(void) {
  static struct large large;
  return many(OPAQUE(1), 2, 3, 4, 5, 6, 7, 8, 9) + by_value(large);
}

NOINLINE long aligned(int size) {
  _Alignas(64) volatile int value = size;
  return leaf(&value) + many(value, 2, 3, 4, 5, 6, 7, 8, 9);
}

NOINLINE long variable(int size) {
  _Alignas(64) volatile int value = size;
  volatile int *block = alloca(size);
  *block = 0;
  return leaf(&value) + many(leaf(block), 2, 3, 4, 5, 6, 7, 8, 9);
}

// It calls longjmp without having committed.
NOINLINE void jump_if(volatile int *condition) {
  jumping = *condition;
  if (*condition)
    longjmp(back, 1);
  *condition = 1;
}

NOINLINE void traced(void) {
  stepping = 1;
  for (int calls = 0; calls < 4; ++calls)
    sometimes(calls);
  pushes_and_copies();
  aligned(1);
  variable(OPAQUE(24));
  volatile int condition = 0;
  if (!setjmp(back))
    for (;;)
      jump_if(&condition);
  stepping = 0;
}

#ifdef __aarch64__
static _Unwind_Reason_Code go_on(struct _Unwind_Context *frame, void *unused) {
  (void)frame, (void)unused;
  return _URC_NO_REASON;
}
#endif

static void step(int number) {
  if (!stepping || number != SIGTRAP)
    return;
#ifdef __aarch64__
  // The unwind table of glibc's longjmp leads to a mangled address.
  extern const char etext[];
  if (jumping && stepper.pc > (uintptr_t)etext)
    return;
#endif
  struct _Unwind_Exception foreign = {0};
  _Unwind_Reason_Code reason = _Unwind_RaiseException(&foreign);
  // The libunwind of nongnu.org loses its way inside glibc's longjmp. On arm64,
  // libgcc's result is garbage (GCC bug 114843), so a backtrace must get there.
  extern int unw_backtrace(void **, int) __attribute__((weak));
#ifdef __aarch64__
  reason = _Unwind_Backtrace(go_on, NULL);
#endif
  EXPECT(reason == _URC_END_OF_STACK || unw_backtrace);
  ++steps;
}

int main(void) {
  struct sigaction action = {.sa_handler = step};
  START_STEPPING(&action);
  traced();
  STOP_STEPPING();
  EXPECT(steps > 200);
  return 0;
}
