// An exception that just passes through a frame follows its frame pointer, which an unhardened
// callee saves unchecked. Aiming that at another frame does not skip a handler.
// RUN: hauberk-c++ -O2 -fhauberk=jitter %s -o %t && diverted %t
// RUN: hauberk-c++ -O2 -fhauberk=max %s -o %t && stopped %t | grep ' in .*victim'
#include "saved_frame_pointer.h"

static int aim_and_throw(const void *a, const void *b) {
  void *address = frame[1];
  aim_elsewhere(a, b);
  frame[1] = address;
  throw 1;
}

NOINLINE void victim(int is_outer) {
  static int pair[2];
  frame = frame_slot();
  if (!is_outer) {
    qsort(pair, 2, sizeof *pair, aim_and_throw);
    OPAQUE(0);
    return;
  }
  try {
    victim(OPAQUE(0));
  } catch (int) {
    _exit(1);
  }
}

int main() {
  try {
    victim(OPAQUE(1));
  } catch (int) {
    marker();
  }
}
