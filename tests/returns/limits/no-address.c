// Limit: a frame that has spilled takes the empty window for its entry, if its return address is 0.
// The process then ends by a fault, with no report.
// RUN: hauberk-cc -O2 %s -o %t && %t
#include "window.h"

#include <signal.h>

static void on_fault(int number) { _exit(number != SIGSEGV); }

NOINLINE static void victim(int levels, int target) {
  levels ? victim(levels - 1, target) : opaque_call();
  if (OPAQUE(levels) == target)
    *(volatile uintptr_t *)return_slot() = 0;
}

int main(void) {
  SPILL();
  signal(SIGSEGV, on_fault);
  victim(OPAQUE(PUSHES_AFTER_SPILL), OPAQUE(0));
  return 1;
}
