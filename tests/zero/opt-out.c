// The attribute of a variable, that of a function, the ignore list and a builtin each opt out.
// RUN: printf '[zero]\nfun:listed\n' > %t.list
// RUN: for level in -O0 -O2; do hauberk-cc $level -I%zero %s -o %t -fhauberk-ignorelist=%t.list \
// RUN:   && %t | FileCheck %s || exit 1; done
// CHECK: usual 0, variable 65, function 65, listed 65, alloca 0, builtin 65

#include "dirty.h"
#include <hauberk.h>

#define MIDDLE(name, ...)                                                      \
  APART static int name(void) {                                                \
    __VA_ARGS__ char data[512];                                                \
    __asm__ volatile("" : : "r"(data) : "memory");                             \
    return data[256];                                                          \
  }

MIDDLE(usual)
MIDDLE(variable, __attribute__((uninitialized)))
HAUBERK_EXEMPT("zero") static int function(void);
MIDDLE(function)
MIDDLE(listed)

#define BLOCK(name, get)                                                       \
  APART static int name(int size) {                                            \
    char *data = get(size);                                                    \
    __asm__ volatile("" : : "r"(data) : "memory");                             \
    return data[256];                                                          \
  }

BLOCK(usual_block, __builtin_alloca)
BLOCK(builtin, __builtin_alloca_uninitialized)

int main(void) {
  int seen[6];
  seen[0] = (dirty_stack('A'), usual());
  seen[1] = (dirty_stack('A'), variable());
  seen[2] = (dirty_stack('A'), function());
  seen[3] = (dirty_stack('A'), listed());
  seen[4] = (dirty_stack('A'), usual_block(512));
  seen[5] = (dirty_stack('A'), builtin(512));
  printf("usual %d, variable %d, function %d, listed %d, ", seen[0], seen[1],
         seen[2], seen[3]);
  printf("alloca %d, builtin %d\n", seen[4], seen[5]);
}
