// Limit: a slot that may be in use while it is stored to keeps its earlier values
// valid: the first of a writable global, and all of a volatile or atomic one.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "handlers.h"
#include "intruder.h"

handler global = evil;

int main(void) {
  uintptr_t first = peek(&global);
  global = one;
  poke(&global, first);
  return through(&global);
}
