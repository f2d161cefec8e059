// An overflow that stays in the frame finds no other local above the buffer.
// RUN: for level in -O0 '-O2 -fno-omit-frame-pointer'; do \
// RUN:   hauberk-cc -fhauberk=none $level %s -o %t && diverted %t || exit; \
// RUN:   hauberk-cc -fhauberk=cookies $level %s -o %t && stopped %t || exit; \
// RUN: done
#include "overflow.h"

typedef void (*action)(void);
struct job {
  char name[8];
  action run;
};

NOINLINE void escape(const volatile void *local) { (void)OPAQUE(local); }

// Each comes before and after the buffer, whichever way the compiler sorts.
#define LOCALS(n)                                                              \
  volatile action plain##n = nothing;                                          \
  action taken##n = nothing;                                                   \
  action table##n[2] = {nothing, nothing};                                     \
  struct job job##n = {"", nothing};                                           \
  escape((void *)&taken##n), escape((void *)table##n), escape(&job##n)
#define USE(n) plain##n(), taken##n(), table##n[0](), job##n.run()

NOINLINE int victim(void) {
  LOCALS(1);
  char text[32];
  LOCALS(2);
  overflow_with(text, return_slot() - 1, (void *)marker);
  USE(1), USE(2);
  return OPAQUE(0);
}

int main(void) { _exit(victim()); }
