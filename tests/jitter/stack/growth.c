// A level of recursion takes 120 bytes more on average, besides its ticket and
// its frame pointer.
// RUN: hauberk-cc -O2 %s -o %t && %t | grep -x '32 bytes a level'
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t | grep -xE '1[67][0-9] bytes a level'
#include "testing.h"

enum { LEVELS = 20000 };

static char *volatile deepest;

NOINLINE static int descend(int levels) {
  deepest = (char *)return_slot();
  return levels ? OPAQUE(descend(levels - 1)) : 0;
}

int main(void) {
  descend(LEVELS);
  printf("%ld bytes a level\n", ((char *)return_slot() - deepest) / LEVELS);
}
