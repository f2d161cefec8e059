// Finds out which allocator the process has, with no system call and no lock
// of its own.

#ifndef HAUBERK_ZERO_ALLOCATOR_H
#define HAUBERK_ZERO_ALLOCATOR_H

#include "libc_loader.h"
#include "libc_malloc.h"
#include "zero/clear.h"
#include "zero/definition.h"

#include <malloc.h>
#include <stdatomic.h>

int jemalloc_control(const char *, void *, size_t *, void *, size_t)
    WEAK("mallctl");
void *new_object(size_t) WEAK("_Znwm");
void *new_array(size_t) WEAK("_Znam");
void *new_aligned_object(size_t, size_t) WEAK("_ZnwmSt11align_val_t");
void *new_aligned_array(size_t, size_t) WEAK("_ZnamSt11align_val_t");

enum { SEEN = 1, HAS_USABLE_SIZE = 2, IS_LIBCS = 4, IS_JEMALLOC = 8 };

ZERO_LINKAGE _Atomic unsigned char __hauberk_zero_allocator;

// Unlike dladdr, it takes no lock that a constructor's caller may hold.
APART loader_record __hauberk_zero_module(void *function) {
  return function ? record_at(definition(function)) : NULL;
}

// Another allocator's functions would misread malloc's blocks. A calloc in this
// very module may be built on malloc, and so on us.
APART unsigned __hauberk_zero_examine(void) {
  // An entry of the linkage table is bound by its first call.
  if (free && __hauberk_zero_linked((void *)malloc))
    free(malloc(1));
  if (malloc_usable_size && __hauberk_zero_linked((void *)malloc_usable_size))
    malloc_usable_size(NULL);
  loader_record home = __hauberk_zero_module((void *)malloc);
  bool is_apart =
      home && home != __hauberk_zero_module((void *)__hauberk_zero_module);
  bool is_libcs = is_apart ? home == __hauberk_zero_module((void *)only_in_libc)
                           : is_linked_malloc_libcs();
  unsigned found = SEEN;
  // An old libc cannot tell modules apart.
  bool is_known = home || is_libcs || is_linked_malloc_whole();
  if (malloc_usable_size && is_known &&
      home == __hauberk_zero_module((void *)malloc_usable_size))
    found |= HAS_USABLE_SIZE | (is_libcs && rounds_like_libc() ? IS_LIBCS : 0);
  if (is_apart && home == __hauberk_zero_module((void *)jemalloc_control) &&
      home == __hauberk_zero_module((void *)calloc))
    found |= IS_JEMALLOC;
  atomic_store_explicit(&__hauberk_zero_allocator, found, memory_order_relaxed);
  return found;
}

INLINED bool allocator_has(unsigned what) {
  unsigned found =
      atomic_load_explicit(&__hauberk_zero_allocator, memory_order_relaxed);
  return (__builtin_expect(found, SEEN) ? found : __hauberk_zero_examine()) &
         what;
}

// Whether libc has just mapped this block of malloc's from the kernel, from
// the offset `from` on.
APART bool __hauberk_zero_is_fresh(char *block, size_t from) {
  return allocator_has(IS_LIBCS) && is_fresh_mapping(block, from);
}

// Whether this operator new, and each that it may pass on to, is the C++
// library's own, which returns a block of malloc's.
INLINED bool is_standard_new(void *function) {
  loader_record home = __hauberk_zero_module(function);
  if (!home)
    return false;
  const char *file = file_name_of(path_in(home));
  return (starts_with(file, "libstdc++.so") ||
          starts_with(file, "libc++abi.so")) &&
         home == __hauberk_zero_module((void *)new_object) &&
         home == __hauberk_zero_module((void *)new_array) &&
         home == __hauberk_zero_module((void *)new_aligned_object) &&
         home == __hauberk_zero_module((void *)new_aligned_array);
}

#endif
