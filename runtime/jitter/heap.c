// Puts each heap block in one of JITTER_PLACES places, by choice of block: a
// random number of spares of the same size is held while the real one is
// allocated. Blocks that are live together differ, so this works with any
// allocator. The real call keeps its size and its result, so free, sized delete
// and malloc_usable_size need know nothing.

#include "jitter/abi.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// A program's own allocator may lack these. In a static link they would then
// bring in libc's as well.
#pragma weak aligned_alloc
#pragma weak malloc_usable_size
#pragma weak memalign
#pragma weak posix_memalign

// The compiler defines it beside a program's own malloc, which may count calls.
extern const char __hauberk_own_allocator
    __attribute__((weak, visibility("default")));

__attribute__((visibility("hidden"))) unsigned __hauberk_draw_place(void);

enum {
  // glibc caches only smaller blocks for each thread, and calloc passes that
  // cache by.
  UNCACHED = 4096,
  // From here on, glibc may give a block a mapping of its own.
  LARGE = 128 << 10,
};

struct spares {
  size_t count, size;
  void *blocks[JITTER_PLACES];
};

_Static_assert(sizeof(struct spares) == SPARES_WORDS * sizeof(void *),
               "the compiler makes room for it");

struct request {
  size_t size, alignment;
  bool zeroed;
};

static void *allocate_spare(struct request request) {
  if (request.alignment > _Alignof(max_align_t) && posix_memalign) {
    void *block = NULL;
    return posix_memalign(&block, request.alignment, request.size) ? NULL
                                                                   : block;
  }
  return request.zeroed && request.size < UNCACHED ? calloc(1, request.size)
                                                   : malloc(request.size);
}

// Freeing a mapped block makes glibc serve that size from its heap, where
// calloc must write to every page. A block that has shrunk does not.
static void free_spare(void *block, size_t size) {
  void *shrunk = size >= LARGE ? realloc(block, UNCACHED) : NULL;
  free(shrunk ? shrunk : block);
}

void __hauberk_jitter_free_spares(struct spares *spares) {
  int error = errno;
  while (spares->count)
    free_spare(spares->blocks[--spares->count], spares->size);
  errno = error;
}

static unsigned draw(void) {
  return &__hauberk_own_allocator ? 0 : __hauberk_draw_place();
}

// Spares that filled a limit would make other threads' allocations fail.
static bool would_strain(int resource, size_t size) {
  enum { SHARE = 32 };
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         size > limit.rlim_cur / SHARE / JITTER_PLACES;
}

// Takes none where memory is short. A large block's room is tried as well, so
// that spares are not why it is refused.
static void take(struct spares *spares, size_t count, struct request request) {
  spares->count = 0;
  spares->size = request.size;
  if (!count ||
      (request.size >= LARGE && (would_strain(RLIMIT_AS, request.size) ||
                                 would_strain(RLIMIT_DATA, request.size))))
    return;
  int error = errno;
  size_t wanted = count + (request.size >= LARGE);
  for (void *block;
       spares->count < wanted && (block = allocate_spare(request));)
    spares->blocks[spares->count++] = block;
  if (spares->count < wanted)
    __hauberk_jitter_free_spares(spares);
  else if (wanted > count)
    free_spare(spares->blocks[--spares->count], request.size);
  errno = error;
}

// For operator new. Its spares come from malloc too, so they neither throw nor
// reach a new-handler or a program's own operator.
void __hauberk_jitter_take_spares(struct spares *spares, size_t size,
                                  size_t alignment) {
  take(spares, draw(), (struct request){size, alignment, false});
}

// Holds spares for a request until the end of the scope.
#define HOLD_SPARES(count, ...)                                                \
  __attribute__((cleanup(__hauberk_jitter_free_spares))) struct spares spares; \
  take(&spares, count, (struct request){__VA_ARGS__})

static size_t product(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *__hauberk_jitter_malloc(size_t size) {
  HOLD_SPARES(draw(), .size = size);
  return malloc(size);
}

void *__hauberk_jitter_calloc(size_t count, size_t size) {
  HOLD_SPARES(draw(), .size = product(count, size), .zeroed = true);
  return calloc(count, size);
}

void *__hauberk_jitter_aligned_alloc(size_t alignment, size_t size) {
  HOLD_SPARES(draw(), .size = size, .alignment = alignment);
  return aligned_alloc(alignment, size);
}

void *__hauberk_jitter_memalign(size_t alignment, size_t size) {
  HOLD_SPARES(draw(), .size = size, .alignment = alignment);
  return memalign(alignment, size);
}

int __hauberk_jitter_posix_memalign(void **block, size_t alignment,
                                    size_t size) {
  HOLD_SPARES(draw(), .size = size, .alignment = alignment);
  return posix_memalign(block, alignment, size);
}

char *__hauberk_jitter_strdup(const char *text) {
  HOLD_SPARES(draw(), .size = strlen(text) + 1);
  return strdup(text);
}

char *__hauberk_jitter_strndup(const char *text, size_t most) {
  HOLD_SPARES(draw(), .size = strnlen(text, most) + 1);
  return strndup(text, most);
}

// How much of a block to copy. A large one's new pages are to stay untouched.
static size_t bytes_kept(void *block, size_t size) {
  if (size < LARGE || !malloc_usable_size || &__hauberk_own_allocator)
    return size;
  size_t usable = malloc_usable_size(block);
  return usable < size ? usable : size;
}

// The block's present place is the first of those to choose from.
static void *move_again(void *block, size_t size, size_t kept) {
  unsigned place = draw();
  if (!place)
    return block;
  HOLD_SPARES(place - 1, .size = size);
  int error = errno;
  void *chosen = malloc(size);
  if (chosen) {
    memcpy(chosen, block, kept);
    free_spare(block, size);
  }
  errno = error;
  return chosen ? chosen : block;
}

// Spares would keep a block from growing in place, and make a loop of small
// steps quadratic. So only a block that has moved anyway gets a random place.
void *__hauberk_jitter_realloc(void *block, size_t size) {
  if (!block) {
    HOLD_SPARES(draw(), .size = size);
    return realloc(NULL, size);
  }
  uintptr_t before = (uintptr_t)block;
  size_t kept = bytes_kept(block, size);
  void *result = realloc(block, size);
  return result && (uintptr_t)result != before ? move_again(result, size, kept)
                                               : result;
}

void *__hauberk_jitter_reallocarray(void *block, size_t count, size_t size) {
  size_t bytes = product(count, size);
  return bytes == SIZE_MAX || &__hauberk_own_allocator
             ? reallocarray(block, count, size)
             : __hauberk_jitter_realloc(block, bytes);
}
