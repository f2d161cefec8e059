// Limit: a jmp_buf's seal does not say where or when it was filled, so any valid
// one can stand in for another.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "testing.h"

#include <setjmp.h>
#include <string.h>

int main(void) {
  static jmp_buf wrong, right;
  if (setjmp(wrong))
    marker();
  if (setjmp(right))
    return 1;
  memcpy(right, wrong, sizeof right);
  longjmp(right, 1);
}
