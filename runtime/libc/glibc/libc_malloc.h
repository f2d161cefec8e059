// How `zero` knows glibc's malloc, and the blocks that it has just mapped.
#ifndef HAUBERK_LIBC_MALLOC_H
#define HAUBERK_LIBC_MALLOC_H

#include "zero/definition.h"

#include <malloc.h>

// No other library has this function.
const char *only_in_libc(void) WEAK("gnu_get_libc_version");
// In a static program, only glibc's malloc has this name too.
void *static_libc_malloc(size_t) WEAK("__malloc");
// tcmalloc has this one as well, and a malloc_usable_size that goes with it.
void *malloc_by_libcs_name(size_t) WEAK("__libc_malloc");

// For a malloc in this very module.
INLINED bool is_linked_malloc_libcs(void) {
  return malloc &&
         definition((void *)malloc) == definition((void *)static_libc_malloc);
}

// Whether malloc_usable_size is sure to go with it, though it is not libc's.
INLINED bool is_linked_malloc_whole(void) {
  return malloc &&
         definition((void *)malloc) == definition((void *)malloc_by_libcs_name);
}

// Valgrind replaces glibc's malloc at its own address, and leaves no slack.
INLINED bool rounds_like_libc(void) {
  enum { RARE_SIZE = 505 };
  void *block = malloc(RARE_SIZE);
  bool rounds = block && malloc_usable_size(block) > RARE_SIZE;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): glibc has it
  free(block);
  return rounds;
}

// The word before a block has its size, which counts that word, and three
// flags.
enum { IS_MAPPED = 2, HEADER_FLAGS = 7 };

// With memory tagging, a block's own pointer cannot read its header.
INLINED bool has_readable_header(const char *block) {
  return untagged((uintptr_t)block) == (uintptr_t)block;
}

INLINED size_t header_of(const char *block) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): glibc's header
  return ((const size_t *)block)[-1];
}

// What malloc_usable_size would say, but with no call. 0 if that must be asked.
INLINED size_t evident_size(const char *block) {
  if (!has_readable_header(block))
    return 0;
  size_t header = header_of(block);
  return header & IS_MAPPED ? 0 : (header & ~HEADER_FLAGS) - sizeof header;
}

// A block may be a mapping of its own. Its pages then come fresh from the
// kernel, and `zero` neither reads nor writes them. calloc is no substitute: it
// writes to any other block. Since 2.43, where such a block's usable size no
// longer ends with its page, a thread can be tuned to cache those of up to 4
// MiB.
INLINED bool is_fresh_mapping(char *block, size_t from) {
  enum { MOST_CACHED = 4 << 20 };
  if (!has_readable_header(block) || !(header_of(block) & IS_MAPPED))
    return false;
  size_t size = malloc_usable_size(block);
  bool may_be_cached =
      size <= MOST_CACHED && !__builtin_is_aligned(block + size, PAGE);
  // With M_PERTURB, malloc fills what it was asked for.
  return !may_be_cached && !block[from];
}

#endif
