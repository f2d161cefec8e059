// Clears a range of bytes. A page that was never written reads as zero and
// takes no memory, so a large range is read first, and only its dirty pages are
// written.

#ifndef HAUBERK_ZERO_CLEAR_H
#define HAUBERK_ZERO_CLEAR_H

#include "abi/zero.h"
#include "system.h"

#include <string.h>

#define WEAK(symbol) __asm__(symbol) __attribute__((weak))
// A file that is not the plugin's to carry makes its copies static.
#ifndef ZERO_LINKAGE
#define ZERO_LINKAGE
#endif
#define APART ZERO_LINKAGE __attribute__((noinline))

enum { PAGE = SMALLEST_PAGE_SIZE };

INLINED bool is_clean(const char *from, const char *to) {
  typedef uint64_t __attribute__((vector_size(16), aligned(1), may_alias)) pair;
  enum { STEP = 8 * sizeof(pair) };
  for (; to - from >= STEP; from += STEP) {
    const pair *at = (const pair *)from;
    pair any = at[0] | at[1] | at[2] | at[3] | at[4] | at[5] | at[6] | at[7];
    if (any[0] | any[1])
      return false;
  }
  for (; from < to; ++from)
    if (*from)
      return false;
  return true;
}

// Each run of dirty pages takes one memset.
APART void __hauberk_zero_pages(char *from, size_t size) {
  // Keeps Memcheck from reporting our reads.
  enum { MAKE_MEM_DEFINED = ('M' << 24 | 'C' << 16) + 2 };
  ask_valgrind(MAKE_MEM_DEFINED, (uintptr_t)from, size);
  char *end = from + size, *dirty = from;
  for (char *next = NULL; from < end; from = next) {
    size_t left = end - from, in_page = PAGE - (uintptr_t)from % PAGE;
    next = from + (left < in_page ? left : in_page);
    if (!is_clean(from, next))
      continue;
    if (dirty < from)
      memset(dirty, 0, from - dirty);
    dirty = next;
  }
  if (dirty < end)
    memset(dirty, 0, end - dirty);
}

// For a size from one width to two.
#define CLEAR_ENDS(from, size, width)                                          \
  (__builtin_memset(from, 0, width),                                           \
   __builtin_memset((from) + (size) - (width), 0, width))

INLINED void clear(char *from, size_t size) {
  if (size - 32 <= 32)
    CLEAR_ENDS(from, size, 32);
  else if (size - 16 <= 16)
    CLEAR_ENDS(from, size, 16);
  else if (size < ZERO_LARGE)
    memset(from, 0, size);
  else
    __hauberk_zero_pages(from, size);
}

#endif
