// What is no buffer gets a cookie at the strict level. Below that, `baseline`
// keeps the ordinary canary for it.
// RUN: CASES='scalar pointers tiny' each-level stops %t %s -fhauberk-cookies=strict
// RUN: hauberk-cc -O2 -fhauberk=light %s -o %t.light && hauberk-cc -O2 -fhauberk=max %s -o %t.max
// RUN: for case in scalar pointers tiny; do stopped %t.max $case || exit; \
// RUN:   not --crash %t.light $case 2>&1 %if glibc %{ | grep 'stack smashing' %} || exit; done
#include "overflow.h"

NOINLINE int victim_scalar(void) {
  long local;
  OVERFLOW(&local);
  return OPAQUE(0);
}

NOINLINE int victim_pointers(void) {
  void *local[20];
  OVERFLOW((void *)local);
  return OPAQUE(0);
}

NOINLINE int victim_tiny(void) {
  char local[4];
  OVERFLOW(local);
  return OPAQUE(0);
}

int main(int argc, char **argv) {
  if (argv[argc - 1][0] == 's')
    return victim_scalar() + OPAQUE(0);
  return (argv[argc - 1][0] == 'p' ? victim_pointers() : victim_tiny()) +
         OPAQUE(0);
}
