// Limit: a data pointer can be aimed at another valid slot of the same type.
// RUN: hauberk-cc -O2 -fhauberk-strict %s -o %t && diverted %t
#include "handlers.h"
#include "intruder.h"

struct small good = {1, one}, bad = {1, evil}, *chosen = &good;

int main(void) {
  poke((void *)&chosen, (uintptr_t)&bad);
  return chosen->run(0);
}
