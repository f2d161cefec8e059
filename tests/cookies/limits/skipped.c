// Limit: a write that is not in sequence passes over the cookie.
// On arm64, -fno-hauberk=returns leaves out the pac-ret that would catch this.
// RUN: hauberk-cc -O2 -fhauberk=light -fno-hauberk=returns %s -o %t && diverted %t
// RUN: guards %s -O2 -fhauberk=light | grep -x 'victim: cookie'
#include "testing.h"

#include <stdint.h>

NOINLINE int victim(void) {
  volatile uintptr_t table[4];
  long index = (volatile uintptr_t *)return_slot() - OPAQUE(&table[0]);
  table[index] = (uintptr_t)marker;
  return OPAQUE(0);
}

int main(void) { _exit(victim()); }
