// A lambda too uses a copy of a buffer that it takes by value.
// RUN: clang++ -O2 -fno-stack-protector %s -o %t && diverted %t
// RUN: hauberk-c++ -O2 -fhauberk=light %s -o %t && stopped %t | grep 'cookie in .*victim.*cl'
#include "overflow.h"

struct Name {
  char Text[32];
};
static Name Given;
static volatile int Zero;

NOINLINE int victim() {
  auto Take = [](Name Copy, void *volatile *CallersReturn) NOINLINE {
    overflow_with(Copy.Text, CallersReturn, (void *)marker);
    return OPAQUE(0);
  };
  return Take(Given, return_slot()) + Zero;
}

int main() { _exit(victim()); }
