// libgcc and libunwind both find their way from a handler into the interrupted
// function, and on to its caller, also if that function has no frame.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -DLIBUNWIND %s -lunwind -o %t && %t
#include "signals.h"

#ifdef LIBUNWIND
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#define backtrace unw_backtrace
#else
#include <execinfo.h>
#endif

static void *volatile caller;

static void trace(int number, siginfo_t *info, void *context) {
  enum { MOST = 8 };
  void *frames[MOST];
  // The handler and the kernel's frame come first.
  EXPECT(number == info->si_signo && backtrace(frames, MOST) > 4);
  EXPECT((uintptr_t)registers_of(context)[PC] - (uintptr_t)frames[2] <= 1);
  EXPECT((uintptr_t)caller - (uintptr_t)frames[3] <= 1);
  _exit(0);
}

NOINLINE static void fault(void) { __asm__ volatile("nop;" ASM_UNDEFINED); }

NOINLINE static void note_caller(void) {
  caller = __builtin_return_address(0);
  __attribute__((musttail)) return fault();
}

int main(void) {
  handle(SIGILL, trace, SA_SIGINFO);
  note_caller();
  return 1;
}
