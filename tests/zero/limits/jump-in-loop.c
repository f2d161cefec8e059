// A limit: where no declaration is reached, no new life begins.
// RUN: hauberk-cc -O2 -I%zero %s -o %t && %t | FileCheck %s
// CHECK: 0 7

#include "dirty.h"

APART static void rounds(void) {
  for (int round = 0; round < 2; round++) {
    switch (yes) {
      char data[64];
    default:
      printf("%d ", data[five]);
      data[five] = 7;
    }
  }
}

int main(void) {
  dirty('A');
  rounds();
}
