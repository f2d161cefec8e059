// A callee with no guard overflows a structure that it takes by value. That lies
// in the caller's frame, so the caller checks after the call, even its last.
// RUN: clang -O2 -DCALLEE -c %s -o %t.o && NO_AUDIT=1 each-level stops %t %s %t.o
#include "overflow.h"

struct name {
  char text[32];
};
int take(struct name copy, void *volatile *callers_return);

#ifdef CALLEE
int take(struct name copy, void *volatile *callers_return) {
  overflow_with(copy.text, callers_return, (void *)marker);
  return 0;
}
#else
NOINLINE int victim(unsigned n) {
  struct name local = {""};
  local.text[n & 15] = 1;
  return take(local, return_slot());
}

int main(void) { _exit(victim(OPAQUE(1))); }
#endif
