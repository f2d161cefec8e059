// An exempt function raises no alarm, and what it stores is valid elsewhere.
// RUN: hauberk-cc -O2 %s -o %t && %t && diverted %t exempt && stopped %t other
#include "handlers.h"
#include "intruder.h"

#include <hauberk.h>

handler slot, other = evil;

HAUBERK_EXEMPT("pointers") NOINLINE void set(void) { slot = one; }
HAUBERK_EXEMPT("pointers") NOINLINE int call(void) { return slot(0); }

int main(int argc, char **argv) {
  set();
  if (argc > 1)
    corrupt('o', &slot, &other);
  return (argv[argc - 1][0] == 'e' ? call() : through(&slot)) != 1;
}
