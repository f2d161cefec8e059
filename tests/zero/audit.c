// The audit counts `zero` in each preset, and the routines that it adds do not spoil a verdict.
// RUN: for preset in light default max; do hauberk-cc -O2 -fhauberk=$preset %s -o %t \
// RUN:   && hauberk audit --require $preset %t | FileCheck %s || exit 1; done
// RUN: hauberk-cc -O2 -fno-hauberk=zero %s -o %t
// RUN: not hauberk audit --require default %t | FileCheck %s --check-prefix=WITHOUT
// CHECK: zero yes on in
// WITHOUT: required, but not met: zero

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  (void)argv;
  char *block = realloc(malloc(argc), (size_t)argc * 99);
  puts(block ? block : "");
  free(block);
}
