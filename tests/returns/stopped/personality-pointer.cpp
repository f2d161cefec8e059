// Plain clang names the personality routine through a word of writable data.
// RUN: clang++ -O2 %s -o %t && diverted %t
// RUN: for level in -O0 -O2; do hauberk-c++ $level %s -o %t && %t | grep -x caught || exit; done
#include "testing.h"

extern void *volatile PersonalityWord __asm__("DW.ref.__gxx_personality_v0");

int main() {
  PersonalityWord = (void *)marker;
  try {
    throw 1;
  } catch (int) {
    puts("caught");
  }
}
