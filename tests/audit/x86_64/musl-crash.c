// musl reports a changed canary by a `hlt` and a return. The code after a call of that is another path's.
//
// RUN: hauberk-cc -O2 -I %S/../Inputs/x86_64 -nostartfiles %s -o %t
// RUN: hauberk audit --require pointers %t
// RUN: hauberk-cc -O2 -I %S/../Inputs/x86_64 -nostartfiles -DSTOP='"pause"' %s -o %t
// RUN: exits 1 hauberk audit --require pointers %t | grep 'first: call-may-return'

#include "musl-shapes.h"

#ifndef STOP
#define STOP "hlt"
#endif

__asm__(".pushsection .text; .globl _start; _start:" ENTRY "; .popsection");

__attribute__((noinline)) void crash(void) { __asm__ volatile(STOP); }

void first(void (*function)(void)) {
  __asm__ volatile("test %0, %0; jnz 1f; call crash; 1: call *%0"
                   :
                   : "b"(function));
  crash();
}
