// Limit: an exception passes through a frame that has nothing to clean up
// without a check. `returns` makes that check.
// RUN: hauberk-c++ -O2 -fhauberk=light %s -o %t && diverted %t
// RUN: hauberk-c++ -O2 -fhauberk=light,returns %s -o %t && CORRUPT='return address' stopped %t
#include "overflow.h"

static void *handlers_call;

NOINLINE void thrower() { throw 1; }

NOINLINE void victim(bool overflows) {
  snug_buffer text;
  if (!overflows) {
    handlers_call = *return_slot();
    return;
  }
  overflow_with(text, return_slot(), handlers_call);
  OPAQUE (&thrower)();
  opaque_call();
}

int main() {
  auto *volatile call = victim;
  try {
    call(false);
  } catch (int) {
    marker();
  }
  try {
    call(true);
  } catch (int) {
    return 0;
  }
}
