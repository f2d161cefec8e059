// A profiler may stop anywhere. This stops after every instruction, the
// key page's too, and from each the unwinder must find its way back.
// REQUIRES: glibc
// RUN: each-level runs %t %s -lgcc_s
#include "stepping.h"

#include <unwind.h>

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
  START_STEPPING(&action);
  traced();
  STOP_STEPPING();
  EXPECT(steps > 50);
  return 0;
}
