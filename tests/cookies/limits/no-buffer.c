// Limit: alone and below the strict level, `cookies` leaves what is no buffer
// unguarded.
// RUN: hauberk-cc -O2 -fhauberk=cookies %s -o %t && diverted %t
#include "overflow.h"

NOINLINE int victim(void) {
  void *table[20];
  OVERFLOW((void *)table);
  return OPAQUE(0);
}

int main(void) { _exit(victim()); }
