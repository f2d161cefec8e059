// How `zero` knows musl's malloc, and the blocks that it has just mapped.
#ifndef HAUBERK_LIBC_MALLOC_H
#define HAUBERK_LIBC_MALLOC_H

#include "abi/musl/names.h"
#include "zero/definition.h"

#include <malloc.h>

const char *only_in_libc(void) WEAK(LIBC_OWN_FUNCTION);

// Only musl's own realloc brings this into a link. Its malloc has no such mark,
// since libc keeps using that beside a program's.
void *static_libc_realloc(void *, size_t) WEAK("__libc_realloc");

// For a malloc in this very module.
INLINED bool is_linked_malloc_libcs(void) { return static_libc_realloc; }

// Whether malloc_usable_size is sure to go with it, though it is not libc's.
INLINED bool is_linked_malloc_whole(void) { return false; }

// musl's malloc leaves no slack, unlike the one that it had before 1.2.1.
// Valgrind replaces it at its own address.
INLINED bool rounds_like_libc(void) {
  enum { RARE_SIZE = 505 };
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
