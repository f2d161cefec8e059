// What hardened musl cannot protect is named, and a program cannot pass its own code off as that.
// This file stands in for musl's start-up code. It is never run.
//
// DEFINE: %{build} = hauberk-cc -O2 -I %S/Inputs/$PROCESSOR -nostartfiles %s -o %t
// RUN: %{build} && hauberk audit --require default %t | FileCheck %s
// CHECK:      canary yes
// CHECK:      before-canary: 1
// CHECK-NEXT:   second: before-canary at
// CHECK:      fortify not needed its C library, musl, has no checked functions
//
// The entry only passes on the address of `main`.
// RUN: %{build} -DOWN=main && exits 1 hauberk audit --require canary %t | grep -A1 ' off: 1' | grep main
// RUN: %{build} -DOWN=__init_libc && exits 1 hauberk audit --require canary %t | grep -A1 ' off: 1' | grep __init_libc
//
// Another entry is no musl.
// RUN: %{build} -DOTHER_ENTRY && exits 1 hauberk audit --require canary %t | not grep before-canary
//
// DEFINE: %{loader} = %{build} -DLOADER -shared -fPIC -Wl,-e,_start
// RUN: %{loader} && hauberk audit --require default %t | FileCheck %s --check-prefix=LOADER
// LOADER:      the C library is a hardened musl
// LOADER:      enters-program: 1
// LOADER-NEXT:   __dls3 [no-return]: enters-program at
//
// The name alone does not do: not in a program, nor in another library, nor for another jump.
// RUN: %{build} -DLOADER -rdynamic && exits 1 hauberk audit --require pointers %t | grep '__dls3: unchecked-pointer'
// RUN: %{loader} -DOTHER_ENTRY && exits 1 hauberk audit --require pointers %t | grep '__dls3: unchecked-pointer'
// RUN: %{loader} -DSAME_STACK && exits 1 hauberk audit --require pointers %t | grep '__dls3: unchecked-pointer'

#include "musl-shapes.h"

#include <stdio.h>
#include <stdlib.h>

#define EARLY                                                                  \
  __attribute__((no_stack_protector, noinline, visibility("hidden")))

#ifdef OTHER_ENTRY
#undef ENTRY
#define ENTRY "nop"
#endif
#ifdef SAME_STACK
#undef SET_STACK
#define SET_STACK ""
#endif

__asm__(".pushsection .text; .globl _start; _start:" ENTRY "; .popsection");

#ifndef OWN
#define OWN main
#else
EARLY
#endif
int OWN(void) {
  char line[64];
  return !fgets(line, sizeof line, stdin);
}

EARLY void second(int (*program)(void)) {
  char line[64];
  snprintf(line, sizeof line, "%p", program);
  puts(line);
}

EARLY void first(void) {
  second(OWN);
  exit(0);
}

#ifdef LOADER
void __dls3(long *stack) {
  __asm__ volatile(SET_STACK JUMP : : "r"(stack[1]), "r"(stack));
  __builtin_unreachable();
}
#endif
