// Limit: a function that Hauberk did not compile, such as one of libc's, checks
// nothing.
// RUN: clang -O2 -c %S/Inputs/library.c -o %t.o
// RUN: hauberk-cc -O2 %s %t.o -o %t && diverted %t
// RUN: not hauberk audit --require returns %t
#include "testing.h"

void library(void (*callback)(void *volatile *));

static void overwrite(void *volatile *slot) {
  if (corrupting)
    *slot = (void *)marker;
}

int main(void) { library(overwrite); }
