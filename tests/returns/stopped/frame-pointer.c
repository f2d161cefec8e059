// The caller ends its frame through the frame pointer, and so returns through
// the fake frame that the pointer was aimed at.
// RUN: FRAMES=-fno-omit-frame-pointer CASES='leaf non-leaf tail callee' each-level stops %t %s
#include "canary.h"
#include "testing.h"

#include <alloca.h>

// A check may read the words above the frame's record.
enum { WORDS = 8192, ABOVE = 32 };
static void *fake_stack[WORDS + ABOVE];
#define FAKE_FRAME ((void *)&fake_stack[WORDS - 2])

NOINLINE void overwrite(void *volatile *slot) {
  if (corrupting)
    *slot = FAKE_FRAME;
}
NOINLINE int callee(char how) { return OPAQUE(how); }

NOINLINE int victim(char how) {
  if (how == 'n')
    opaque_call();
  if (how == 'c')
    overwrite(frame_slot());
  else
    *frame_slot() = FAKE_FRAME;
  if (OPAQUE(how) == 't') __attribute__
    ((musttail)) return callee(how);
  return 1;
}

// On arm64 it is the caller that notices, and is named in the report.
#ifdef __aarch64__
#define caller caller_of_victim
#endif

NOINLINE int caller(char how) {
  void *volatile variable_frame = alloca(how);
  (void)variable_frame;
  return 1 + victim(how);
}

int main(int argc, char **argv) {
  for (int i = 0; i < WORDS; ++i)
    fake_stack[i] = canary();
  fake_stack[WORDS - 1] = (void *)marker;
  return 1 + caller(argv[argc - 1][0]);
}
