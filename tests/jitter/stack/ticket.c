// The shift waits in writable memory, but changing it is a violation.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && stopped %t | grep ' in victim'
// RUN: hauberk-cc -O2 -fhauberk=jitter %s -o %t && diverted %t
#include "testing.h"

enum { STEP = 16 };

// The ticket is among the words between these two.
static volatile unsigned long *bottom, *top;

NOINLINE static void change_shift(void) {
  for (volatile unsigned long *word = bottom; word < top; ++word)
    *word ^= STEP;
}

NOINLINE static void victim(void) {
  __asm__ volatile("mov %%rsp, %0" : "=m"(bottom));
  top = (volatile unsigned long *)frame_slot();
  change_shift();
  void *now = NULL;
  __asm__ volatile("mov %%rsp, %0" : "=r"(now));
  if (now != bottom)
    marker();
}

int main(void) { victim(); }
