// The sizes of the blocks of an allocator that has no malloc_usable_size.
//
// When the plugin compiles such an allocator, it adds these calls to its
// malloc, realloc, free and their kin. Every caller passes through those,
// hardened or not, so a size that is found here is right. A block whose row
// another block has taken is unknown, and realloc then zeroes none of it.

#ifndef HAUBERK_ZERO_SIZES_H
#define HAUBERK_ZERO_SIZES_H

#include "zero/allocator.h"

// Neighbouring blocks have neighbouring rows, so a small heap touches few
// pages. A row holds the rest of the block's address, and below that its size
// plus one.
enum { GRAIN_BITS = 4, ROW_BITS = 20, SIZE_BITS = 36 };
_Atomic uint64_t __hauberk_zero_sizes[1 << ROW_BITS];

INLINED _Atomic uint64_t *row_of(const void *block) {
  return &__hauberk_zero_sizes[((uintptr_t)block >> GRAIN_BITS) %
                               (1 << ROW_BITS)];
}

INLINED uint64_t key_of(const void *block) {
  uintptr_t address = (uintptr_t)block;
  return address >> (GRAIN_BITS + ROW_BITS) << GRAIN_BITS |
         address % (1 << GRAIN_BITS);
}

APART void __hauberk_zero_remember(void *block, size_t size) {
  bool fits = size < (1UL << SIZE_BITS) - 1;
  if (block)
    atomic_store_explicit(row_of(block),
                          fits ? key_of(block) << SIZE_BITS | (size + 1) : 0,
                          memory_order_relaxed);
}

// Returns the size that the block had, or SIZE_MAX if that is not known.
APART size_t __hauberk_zero_forget(void *block) {
  if (!block)
    return 0;
  uint64_t row = atomic_load_explicit(row_of(block), memory_order_relaxed);
  if (row >> SIZE_BITS != key_of(block))
    return SIZE_MAX;
  atomic_store_explicit(row_of(block), 0, memory_order_relaxed);
  return row % (1UL << SIZE_BITS) - 1;
}

// For realloc's result. If another file has malloc_usable_size after all, the
// program may have used a block's slack, and realloc's caller does the work.
APART void __hauberk_zero_resized(char *block, size_t size, void *old,
                                  size_t old_size) {
  if (!block && size)
    __hauberk_zero_remember(old, old_size);
  __hauberk_zero_remember(block, size);
  if (block && old_size < size && !allocator_has(HAS_USABLE_SIZE))
    clear(block + old_size, size - old_size);
}

#endif
