// How `zero` knows musl's malloc, and the blocks that it has just mapped.
#ifndef HAUBERK_LIBC_MALLOC_H
#define HAUBERK_LIBC_MALLOC_H

#include "abi/musl/names.h"
#include "zero/definition.h"

#include <malloc.h>

const char *only_in_libc(void) WEAK(LIBC_OWN_FUNCTION);

void *static_libc_realloc(void *, size_t) WEAK(LIBC_OWN_REALLOC);

// Its smallest class leaves three bytes over.
enum { RARE_SIZE = 505 };

// For a malloc in this very module. No symbol tells, since a program's own may
// stand beside musl's realloc. So this looks at a block: before it, musl has a
// zero, and then three bits that count the bytes left over, up to five.
INLINED bool is_linked_malloc_libcs(void) {
  enum { HEADER = 4, COUNT_SHIFT = 5, FEWEST = 3, MANY = 5 };
  if (!static_libc_realloc || !malloc || !free)
    return false;
  // At the start of a page, another allocator's block may have nothing before
  // it.
  unsigned char *first = malloc(RARE_SIZE), *second = malloc(RARE_SIZE);
  const unsigned char *block = (uintptr_t)first % PAGE ? first : second;
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): musl's header
  bool has_header = (uintptr_t)block % PAGE && !block[-HEADER];
  int left_over = has_header ? block[1 - HEADER] >> COUNT_SHIFT : 0;
  free(second);
  free(first);
  return left_over == FEWEST || left_over == MANY;
}

// Whether malloc_usable_size is sure to go with it, though it is not libc's.
INLINED bool is_linked_malloc_whole(void) { return false; }

// musl's malloc leaves no slack, unlike the one that it had before 1.2.1.
// Valgrind replaces it at its own address.
INLINED bool rounds_like_libc(void) {
  void *block = malloc(RARE_SIZE);
  bool is_exact = block && malloc_usable_size(block) == RARE_SIZE;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): musl has it
  free(block);
  return is_exact && !is_valgrind();
}

// What malloc_usable_size would say, but with no call. 0 if that must be asked.
INLINED size_t evident_size(const char *block) {
  (void)block;
  return 0;
}

// For a block of LIBC_MAY_BE_MAPPED bytes or more. A new one comes fresh from
// the kernel. One that has grown has what lay beyond its old end.
INLINED bool is_fresh_mapping(char *block, size_t from) {
  (void)block;
  return !from;
}

#endif
