// Limit: a function that the program has cast to data is valid in any slot.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
// RUN: hauberk-cc -O2 -fhauberk-strict %s -o %t && stopped %t
#include "handlers.h"
#include "intruder.h"

handler slot = one;

int main(void) {
  poke(&slot, (uintptr_t)marker);
  return through(&slot);
}
