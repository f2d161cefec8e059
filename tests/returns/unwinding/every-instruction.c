// A profiler may stop anywhere. The trap flag stops after every instruction, the
// key page's too, and from each the unwinder must find its way back.
// RUN: each-level runs %t %s -lgcc_s
#include "testing.h"

#include <signal.h>
#include <unwind.h>

enum { TRAP_FLAG = 1 << 8 };
static volatile int stepping, steps, found;

NOINLINE int leaf(volatile int *value) { return ++*value; }

NOINLINE int sometimes(int calls) {
  volatile int value = 0;
  if (calls & 1)
    leaf(&value);
  if (OPAQUE(calls) & 2)
    opaque_call();
  return value;
}

NOINLINE int always(int calls) { return sometimes(calls) + OPAQUE(1); }

NOINLINE void traced(void) {
  stepping = 1;
  for (int calls = 0; calls < 4; ++calls)
    always(calls);
  stepping = 0;
}

int main(void);

static _Unwind_Reason_Code look_for_main(struct _Unwind_Context *frame,
                                         void *unused) {
  (void)unused;
  found += _Unwind_GetRegionStart(frame) == (_Unwind_Ptr)main;
  return _URC_NO_REASON;
}

static void step(int number) {
  if (!stepping || number != SIGTRAP)
    return;
  _Unwind_Backtrace(look_for_main, NULL);
  EXPECT(found == ++steps);
}

int main(void) {
  struct sigaction action = {.sa_handler = step};
  EXPECT(sigaction(SIGTRAP, &action, NULL) == 0);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  traced();
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  EXPECT(steps > 50);
  return 0;
}
