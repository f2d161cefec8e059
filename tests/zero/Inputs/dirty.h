// Fills the unused stack and heap with a pattern. A program leaks if its output
// changes with that pattern.
#ifndef DIRTY_H
#define DIRTY_H

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

// Values that the optimiser does not know.
__attribute__((unused)) static volatile int no = 0, yes = 1, five = 5;

// All that lies below its return address.
__attribute__((naked, unused)) static void dirty_stack(int pattern) {
#ifdef __x86_64__
  __asm__("mov %edi, %eax; mov $16384, %ecx; mov %rsp, %rdi; sub %rcx, %rdi;"
          "rep stosb; ret");
#else
  __asm__("mov x1, sp; sub x2, x1, #16384; 1: strb w0, [x2], #1; cmp x2, x1; "
          "b.ne 1b; ret");
#endif
}

// The tests turn off glibc's thread cache, which would pass M_PERTURB by.
APART __attribute__((unused)) static void dirty_heap(int pattern) {
  const size_t room = 16384;
  mallopt(M_PERTURB, 0);
  void *block = malloc(room);
  memset(block, pattern, room);
  __asm__ volatile("" : : "r"(block) : "memory");
  free(block);
  mallopt(M_PERTURB, pattern);
}

#define dirty(pattern) (dirty_heap(pattern), dirty_stack(pattern))

#endif
