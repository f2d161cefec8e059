// One overflow, for the tests of how a program is built and linked.
#include "overflow.h"

#ifndef ATTRIBUTES
#define ATTRIBUTES
#endif

ATTRIBUTES int victim(void) {
  char text[32];
  OVERFLOW(text);
  return OPAQUE(0);
}
