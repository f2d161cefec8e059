// An earlier frame cannot be put back at its address while the new one is in the window. With
// `jitter` its tag is there in its place, so that also holds for a frame that has spilled.
// RUN: each-level stops %t %s
// RUN: env WITH=max AUDITED=returns,pointers,jitter FRAMES=-fno-omit-frame-pointer each-level stops %t %s -DSPILLS
// On arm64 it is also there for a frame with `alloca`.
// RUN: %if aarch64 %{ each-level stops %t %s -DSPILLS -DBY_ALLOCA %}
#include "replayed_frame.h"

int main(void) {
  SPILL();
  victim();
  if (calls != 1)
    marker();
  victim();
  _exit(1);
}
