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

#ifdef __GLIBC__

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

#else

// musl has no such option. It keeps a group of slots mapped while one is taken,
// and hands out each in turn. So this leaves every third block allocated, and
// then goes round the others.
APART __attribute__((unused)) static void dirty_heap(int pattern) {
  enum { BLOCKS = 96, STEP = 16, LARGEST = 16384 };
  for (size_t size = STEP - 4; size < LARGEST;
       size += STEP + size / 256 * STEP) {
    void *volatile blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; ++i)
      blocks[i] = memset(malloc(size), pattern, size);
    for (int i = 0; i < BLOCKS; ++i)
      if (i % 3)
        free(blocks[i]);
    for (int i = 0; i < BLOCKS; ++i) {
      blocks[1] = memset(malloc(size), pattern, size);
      free(blocks[1]);
    }
  }
}

#endif

#define dirty(pattern) (dirty_heap(pattern), dirty_stack(pattern))

#endif
