// Zeroes heap blocks. The plugin carries this file as bitcode, and adds what a
// module needs to that module. So it gets the module's protections, and a
// program with `zero` alone needs no runtime. What is not inlined is not
// static, so that the linker keeps one copy.
//
// realloc does not tell how large a block was asked to be, only how large it
// is. So the slack of a block that may reach it must be zero from the start.

#include "zero/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

// A program's own allocator may lack these. In a static link they would then
// bring in libc's as well.
#pragma weak calloc
#pragma weak malloc_usable_size
#pragma weak dladdr
extern void *__libc_malloc(size_t) __attribute__((weak));

#define APART __attribute__((noinline))

enum { PAGE = 4096 };
enum { SEEN = 1, HAS_USABLE_SIZE = 2, HAS_CALLOC = 4 };

_Atomic unsigned char __hauberk_zero_allocator;

APART void *__hauberk_zero_module(void *function) {
  Dl_info info;
  return function && dladdr && dladdr(function, &info) ? info.dli_fbase : NULL;
}

// Another allocator's functions would misread malloc's blocks. A calloc in this
// very module may be built on malloc, and so on us.
APART unsigned __hauberk_zero_examine(void) {
  unsigned found = SEEN;
  void *(*volatile chosen)(size_t) = malloc;
  void *home = __hauberk_zero_module((void *)chosen);
  bool is_libc = home ? home == __hauberk_zero_module((void *)__libc_malloc)
                      : chosen == __libc_malloc;
  if (home ? home == __hauberk_zero_module((void *)malloc_usable_size)
           : is_libc && malloc_usable_size)
    found |= HAS_USABLE_SIZE;
  if (home ? home == __hauberk_zero_module((void *)calloc) &&
                 home != __hauberk_zero_module((void *)__hauberk_zero_examine)
           : is_libc && calloc)
    found |= HAS_CALLOC;
  atomic_store_explicit(&__hauberk_zero_allocator, found, memory_order_relaxed);
  return found;
}

static inline __attribute__((always_inline)) bool allocator_has(unsigned what) {
  unsigned found =
      atomic_load_explicit(&__hauberk_zero_allocator, memory_order_relaxed);
  return (__builtin_expect(found, SEEN) ? found : __hauberk_zero_examine()) &
         what;
}

// Reading an untouched page takes no memory, but costs a fault. So after a few
// clean pages the rest is taken to be fresh, and given back to the kernel
// unread. Only private anonymous memory, which then reads as zero, accepts
// MADV_FREE.
APART void __hauberk_zero_pages(char *from, size_t size) {
  enum { CLEAN_RUN = 2, WORTH_A_CALL = 8 * PAGE };
  char *end = from + size, *page = __builtin_align_up(from, PAGE);
  char *last = __builtin_align_down(end, PAGE);
  memset(from, 0, page - from);
  memset(last, 0, end - last);
  int error = errno;
  bool may_discard = true;
  for (unsigned clean = 0; page < last; page += PAGE) {
    if (may_discard && clean >= CLEAN_RUN && last - page >= WORTH_A_CALL) {
      if (madvise(page, last - page, MADV_FREE) == 0 &&
          madvise(page, last - page, MADV_DONTNEED) == 0)
        break;
      may_discard = false;
    }
    clean = *page || memcmp(page, page + 1, PAGE - 1) ? 0 : clean + 1;
    if (!clean)
      memset(page, 0, PAGE);
  }
  errno = error;
}

static inline __attribute__((always_inline)) void *clear(char *from,
                                                         size_t size) {
  if (size < ZERO_LARGE)
    return memset(from, 0, size);
  __hauberk_zero_pages(from, size);
  return from;
}

APART void __hauberk_zero_range(char *block, size_t from, size_t to) {
  if (block && from < to)
    clear(block + from, to - from);
}

// Unknown counts as without end: then none of a resized block is zeroed.
APART size_t __hauberk_zero_usable(void *block) {
  if (!block)
    return 0;
  return allocator_has(HAS_USABLE_SIZE) ? malloc_usable_size(block) : SIZE_MAX;
}

static inline __attribute__((always_inline)) void
clear_to_end(char *block, size_t from, size_t size) {
  if (!block)
    return;
  size_t end =
      allocator_has(HAS_USABLE_SIZE) ? malloc_usable_size(block) : size;
  from = from < size ? from : size;
  if (from < end)
    clear(block + from, end - from);
}

APART void __hauberk_zero_resizable(char *block, size_t from, size_t size) {
  clear_to_end(block, from, size);
}

// glibc's calloc knows which pages are fresh, but for small blocks it is slower
// than malloc, whose cache it passes by.
APART void *__hauberk_zero_malloc(size_t size) {
  if (size >= ZERO_LARGE && allocator_has(HAS_CALLOC))
    return calloc(1, size);
  void *block = malloc(size);
  clear_to_end(block, 0, size);
  return block;
}
