// Limit: a cookie that has leaked is good for any later call of its function at
// that address, also in a child of fork.
// On arm64, -fno-hauberk=returns leaves out the pac-ret that would catch this.
// RUN: hauberk-cc -O2 -fhauberk=light -fno-hauberk=returns %s -o %t && diverted %t
#include "overflow.h"

#include <sys/wait.h>

static uintptr_t leaked;

NOINLINE int victim(int overflows) {
  snug_buffer text;
  volatile uintptr_t *slot = COOKIE_ABOVE(text);
  if (overflows) {
    OVERFLOW(text);
    *slot = leaked;
  }
  leaked = *slot;
  return 0;
}

int main(void) {
  if (OPAQUE(&victim)(0) == 0 && fork() == 0)
    OPAQUE (&victim)(1);
  wait(NULL);
}
