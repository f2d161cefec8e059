// Limit: a frame with alloca or extra alignment is found through its frame pointer alone. If
// a callee saves that unchecked, it can be aimed at another valid frame, and the
// function returns as that one would.
// On arm64 its tag stays in a register, as with `jitter`.
// RUN: clang -O2 %s -o %t && diverted %t
// RUN: hauberk-cc -O2 -fno-stack-protector %s -o %t
// RUN: %if x86_64 %{ diverted %t %} %else %{ stopped %t | grep ' in victim' %}
#include "saved_frame_pointer.h"

#include <alloca.h>

NOINLINE void victim(int is_outer) {
  void *volatile block = alloca(OPAQUE(16));
  (void)block;
  if (!is_outer) {
    SORT_WITH_OWN_FRAME();
    return;
  }
  victim(OPAQUE(0));
  _exit(1);
}

int main(void) {
  victim(OPAQUE(1));
  marker();
}
