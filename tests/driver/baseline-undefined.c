// The optimiser keeps the tests that undefined behaviour would let it drop.
//
// RUN: hauberk-cc -O2 %s -o %t && %t | grep -x 'overflow null alias'
// RUN: clang -O2 %s -o %t && %t | grep -x '. . .'
//
// The build's own flags win, and its sanitizers still report.
// RUN: hauberk-cc -O2 -Werror -fstrict-overflow -fdelete-null-pointer-checks -fstrict-aliasing %s -o %t
// RUN: %t | grep -x '. . .'
// RUN: hauberk-cc -O2 -ftrapv %s -o %t && not --crash %t
// RUN: hauberk-cc -O2 -fsanitize=signed-integer-overflow -fsanitize-trap=all %s -o %t && not --crash %t
//
// A loop that can no longer be vectorised fails no build.
// RUN: hauberk-cc -O2 -Werror -DPRAGMA -c %s -o %t.o && clang -O2 -Werror -DPRAGMA -c %s -o %t.o
//
// Clang's own zeroing stands in for `zero`, unless the build has turned that on or off.
// RUN: hauberk-cc -fhauberk=baseline -### -c %s 2>&1 | grep -e -ftrivial-auto-var-init=zero
// RUN: for flag in -fhauberk=light -fno-hauberk=zero; do \
// RUN:   hauberk-cc $flag -### -c %s 2>&1 | not grep -e -ftrivial-auto-var-init || exit; done
#include "testing.h"

NOINLINE int overflows(int number) { return number + 1 < number; }

NOINLINE __attribute__((nonnull)) int promised(int *place) {
  int *copy = place;
  return !copy;
}

NOINLINE int aliases(int *number, float *same) {
  *number = 1;
  *same = 0;
  return !*number;
}

#ifdef PRAGMA
struct sum {
  float *to, *from;
  int count;
};
void add(struct sum *sum) {
#pragma clang loop vectorize(enable)
  for (int i = 0; i < sum->count; ++i)
    sum->to[i] += sum->from[i];
}
#endif

int main(void) {
  int word;
  printf("%s %s %s\n", overflows(OPAQUE(__INT_MAX__)) ? "overflow" : "-",
         promised(OPAQUE((int *)0)) ? "null" : "-",
         aliases(&word, OPAQUE((float *)&word)) ? "alias" : "-");
}
