// Limit: a frame that an exception leaves is not checked, and the unwinder picks
// the handler by its return address.
// RUN: hauberk-c++ -O2 %s -o %t && diverted %t
#include "testing.h"

static void *volatile Earlier;

NOINLINE void victim() {
  if (!Earlier) {
    Earlier = *return_slot();
    return;
  }
  *return_slot() = Earlier;
  throw 1;
}

int main() {
  try {
    victim();
  } catch (int) {
    marker();
  }
  try {
    victim();
  } catch (int) {
    return 1;
  }
}
