// Limit: a foreign site takes the entry of any unhardened or exported function.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "intruder.h"

static void ignore(int number) { (void)number; }

int main(void) {
  void *untyped = (void *)ignore;
  corrupt('l', &untyped, &untyped);
  ((void (*)(int))untyped)(0);
  return 1;
}
