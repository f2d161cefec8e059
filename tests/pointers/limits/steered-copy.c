// Limit: an untyped copy whose source can be steered moves a valid pointer.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
// RUN: hauberk-cc -O2 -fhauberk-strict %s -o %t && stopped %t
#include "handlers.h"
#include "intruder.h"

handler slot = one, other = evil;
char buffer[8], *to = buffer;
const char *from = "harmless";

int main(void) {
  poke((void *)&to, (uintptr_t)&slot);
  poke((void *)&from, (uintptr_t)&other);
  memcpy(to, from, sizeof buffer);
  return through(&slot);
}
