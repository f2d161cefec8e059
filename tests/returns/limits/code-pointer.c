// Limit: `returns` alone does not cover function pointers.
// RUN: hauberk-cc -fhauberk=returns -O2 %s -o %t && diverted %t
#include "testing.h"

int main(void) {
  *(void *volatile *)&opaque_call = (void *)marker;
  opaque_call();
  return 1;
}
