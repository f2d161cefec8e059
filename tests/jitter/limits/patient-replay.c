// Limit: an intruder who can see where a frame is, and can wait, replays it only
// when it is at the old address, and so never misses.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && diverted %t
#include "testing.h"

static void *volatile *slot;
static void *saved[64];
static volatile int calls;

NOINLINE static void victim(void) {
  opaque_call();
  void *volatile *word = NULL;
  __asm__ volatile("mov %%rsp, %0" : "=r"(word));
  if (calls++ == 0)
    slot = return_slot();
  else if (slot != return_slot() || !corrupting)
    return;
  for (void **copy = saved; word <= slot; ++word, ++copy) {
    if (calls == 1)
      *copy = *word;
    else
      *word = *copy;
  }
}

int main(void) {
  victim();
  if (calls != 1)
    marker();
  while (calls < 1000)
    victim();
}
