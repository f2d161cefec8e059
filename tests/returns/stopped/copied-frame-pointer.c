// The return address stays, and the saved frame pointer becomes a true one from
// another frame, so that the caller returns in that frame's place.
// On arm64 the caller would miss its canary first.
// RUN: FRAMES=-fno-omit-frame-pointer each-level stops %t %s %if aarch64 %{ -fno-stack-protector %}
#include "testing.h"

#include <alloca.h>

NOINLINE int victim(void *other_frame) {
  opaque_call();
  *frame_slot() = other_frame;
  return OPAQUE(1);
}

// On arm64 it is the caller that notices, and is named in the report.
#ifdef __aarch64__
#define caller caller_of_victim
#endif

NOINLINE int caller(void *other_frame) {
  void *volatile variable_frame = alloca(OPAQUE(16));
  (void)variable_frame;
  return 1 + victim(other_frame);
}

NOINLINE void skipped(void) {
  caller((void *)frame_slot());
  _exit(1);
}
void (*volatile may_return)(void) = skipped;

int main(void) {
  may_return();
  marker();
}
