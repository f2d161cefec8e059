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

// A program's own allocator may lack these, and a freestanding program all of
// libc. In a static link they must not bring in libc's allocator as well.
#pragma weak calloc
#pragma weak free
#pragma weak malloc_usable_size
#pragma weak madvise
#pragma weak __errno_location
#pragma weak _dl_find_object
extern void *__libc_malloc(size_t) __attribute__((weak));

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

enum { PAGE = 4096 };
enum { SEEN = 1, HAS_USABLE_SIZE = 2, HAS_CALLOC = 4 };

_Atomic unsigned char __hauberk_zero_allocator;

// In a fixed-address program, a library function's address may be that of an
// entry in the program's linkage table. Null unless it is.
APART void *__hauberk_zero_linked(void *function) {
  enum { ENDBR64 = 0xfa1e0ff3, BND = 0xf2, JUMP_THROUGH = 0x25ff, SIZE = 6 };
  typedef int32_t __attribute__((aligned(1), may_alias)) word;
  unsigned char *code = function;
  if (!code)
    return NULL;
  code += *(word *)code == (int32_t)ENDBR64 ? sizeof(word) : 0;
  code += *code == BND;
  return (uint16_t)*(word *)code == JUMP_THROUGH
             ? *(void **)(code + SIZE + *(word *)(code + 2))
             : NULL;
}

INLINED void *definition(void *function) {
  void *linked = __hauberk_zero_linked(function);
  return linked ? linked : function;
}

// Unlike dladdr, it takes no lock that a constructor's caller may hold.
APART void *__hauberk_zero_module(void *function) {
  struct dl_find_object found;
  return function && _dl_find_object &&
                 _dl_find_object(definition(function), &found) == 0
             ? found.dlfo_map_start
             : NULL;
}

// Another allocator's functions would misread malloc's blocks. A calloc in this
// very module may be built on malloc, and so on us.
APART unsigned __hauberk_zero_examine(void) {
  // An entry of the linkage table is bound by its first call.
  if (free && __hauberk_zero_linked((void *)malloc))
    free(malloc(1));
  if (__hauberk_zero_linked((void *)malloc_usable_size))
    malloc_usable_size(NULL);
  void *home = __hauberk_zero_module((void *)malloc);
  bool is_libc =
      definition((void *)malloc) == definition((void *)__libc_malloc);
  unsigned found = SEEN;
  if (malloc_usable_size && (home || is_libc) &&
      home == __hauberk_zero_module((void *)malloc_usable_size))
    found |= HAS_USABLE_SIZE;
  if (calloc && home == __hauberk_zero_module((void *)calloc) &&
      (is_libc || home != __hauberk_zero_module((void *)__hauberk_zero_module)))
    found |= HAS_CALLOC;
  atomic_store_explicit(&__hauberk_zero_allocator, found, memory_order_relaxed);
  return found;
}

INLINED bool allocator_has(unsigned what) {
  unsigned found =
      atomic_load_explicit(&__hauberk_zero_allocator, memory_order_relaxed);
  return (__builtin_expect(found, SEEN) ? found : __hauberk_zero_examine()) &
         what;
}

INLINED bool is_clean(const char *page) {
  typedef uint64_t __attribute__((may_alias)) word;
  for (const word *at = (const word *)page; at < (const word *)(page + PAGE);
       at += 4)
    if (at[0] | at[1] | at[2] | at[3])
      return false;
  return true;
}

INLINED bool discard(char *pages, size_t size) {
  if (!madvise || !__errno_location)
    return false;
  int error = errno;
  bool done = madvise(pages, size, MADV_FREE) == 0 &&
              madvise(pages, size, MADV_DONTNEED) == 0;
  errno = error;
  return done;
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
  bool may_discard = true;
  for (unsigned clean = 0; page < last; page += PAGE) {
    if (may_discard && clean >= CLEAN_RUN && last - page >= WORTH_A_CALL) {
      if (discard(page, last - page))
        break;
      may_discard = false;
    }
    clean = is_clean(page) ? clean + 1 : 0;
    if (!clean)
      memset(page, 0, PAGE);
  }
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

APART void __hauberk_zero_range(char *block, size_t from, size_t to) {
  if (block && from < to)
    clear(block + from, to - from);
}

// Unknown counts as without end: then none of a resized block is zeroed.
APART size_t __hauberk_zero_usable(void *block) {
  return allocator_has(HAS_USABLE_SIZE) ? malloc_usable_size(block) : SIZE_MAX;
}

INLINED size_t end_of(char *block, size_t size) {
  return block && allocator_has(HAS_USABLE_SIZE) ? malloc_usable_size(block)
                                                 : size;
}

// Apart from the clearing, so that each ends in a tail call and needs no MAC.
APART size_t __hauberk_zero_end(char *block, size_t size) {
  return end_of(block, size);
}

// glibc's calloc knows which pages are fresh, but for small blocks it is slower
// than malloc, whose cache it passes by.
APART void *__hauberk_zero_malloc(size_t size) {
  if (size >= ZERO_LARGE && allocator_has(HAS_CALLOC))
    return calloc(1, size);
  char *block = malloc(size);
  if (block)
    clear(block, end_of(block, size));
  return block;
}
