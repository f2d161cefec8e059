// Each caller finds its frame through its frame pointer, but a callee that saves it unchecked
// cannot aim it at another frame. That holds even with alloca.
// RUN: hauberk-cc -O2 -fno-stack-protector %S/../../returns/limits/variable-frame.c -o %t
// RUN: %if x86_64 %{ diverted %t %}
// RUN: hauberk-cc -O2 -fno-stack-protector -fhauberk=max %S/../../returns/limits/variable-frame.c -o %t
// RUN: stopped %t | grep ' in victim'

// The same without alloca, where only the window is in the way.
// RUN: hauberk-cc -O2 -fhauberk=jitter %s -o %t && diverted %t
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && stopped %t | grep ' in victim'
// RUN: hauberk-cc -O2 -fhauberk=max -fhauberk-recover %s -o %t
// RUN: %t 2>&1 | grep 'in victim .*going on in recover mode'
#include "saved_frame_pointer.h"

NOINLINE void victim(int is_outer) {
  if (!is_outer) {
    SORT_WITH_OWN_FRAME();
    OPAQUE(0);
    return;
  }
  victim(OPAQUE(0));
  _exit(1);
}

int main(void) {
  victim(OPAQUE(1));
  marker();
}
