// A level of recursion takes 60 bytes more on average: each second one shifts. Each
// has a frame pointer too, as on arm64 it always does.
// RUN: hauberk-cc -O2 %s -o %t && %t | grep -x %if x86_64 %{ '48 bytes a level' %} %else %{ '64 bytes a level' %}
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t | grep -xE '1[12][0-9] bytes a level'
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
