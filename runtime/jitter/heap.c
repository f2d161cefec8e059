// Puts each heap block in one of JITTER_PLACES places, by choice of block: a
// random number of spares of the same size is held while the real one is
// allocated. Blocks that are live together differ, so this works with any
// allocator. The real call keeps its size and its result, so free, sized delete
// and malloc_usable_size need know nothing.

#include "abi/jitter.h"
#include "jitter/needed.h"
#include "libc_facts.h"
#include "system.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

// `#pragma weak` would turn FORTIFY's inline memcpy into a definition.
#define MAKE_WEAK(name) ".weak " #name "\n"
__asm__(EACH_NEEDED(MAKE_WEAK));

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

enum { UNCACHED = LIBC_UNCACHED, LARGE = LIBC_MAY_BE_MAPPED };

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
  if (!spares->count)
    return;
  int error = errno;
  while (spares->count)
    free_spare(spares->blocks[--spares->count], spares->size);
  errno = error;
}

static unsigned draw(void) {
  return &__hauberk_own_allocator ? 0 : __hauberk_draw_place();
}

// The compiler takes these addresses not to be null.
static bool is_linked(void *function) {
  __asm__("" : "+r"(function));
  return function;
}

#define AND_LINKED(name) &&is_linked((void *)(name))

// Without all of libc's part, a stand-in makes just the real call.
static bool has_libc(void) { return true EACH_NEEDED(AND_LINKED); }

// Spares that filled a limit would make other threads' allocations fail. Large
// blocks of up to this size have spares.
static size_t largest_spare;

// A sandbox may forbid the question later.
__attribute__((constructor(101))) static void read_limits(void) {
  enum { SHARE = 32 };
  struct rlimit space = {0}, data = {0};
  SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
  SYSCALL(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
  rlim_t least =
      space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
  largest_spare = least / SHARE / JITTER_PLACES;
}

// Takes none where memory is short. A large block's room is tried as well, so
// that spares are not why it is refused.
static void take(struct spares *spares, size_t count, struct request request) {
  spares->count = 0;
  spares->size = request.size;
  if (!count || !has_libc() ||
      (request.size >= LARGE && request.size > largest_spare))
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
  HOLD_SPARES(draw(), .size = has_libc() ? strlen(text) + 1 : 0);
  return strdup(text);
}

char *__hauberk_jitter_strndup(const char *text, size_t most) {
  HOLD_SPARES(draw(), .size = has_libc() ? strnlen(text, most) + 1 : 0);
  return strndup(text, most);
}

// How much of a block to copy. A large one's new pages are to stay untouched.
static size_t bytes_kept(void *block, size_t size) {
  if (size < LARGE || !malloc_usable_size || &__hauberk_own_allocator)
    return size;
  size_t usable = malloc_usable_size(block);
  return usable < size ? usable : size;
}

// A page that is only read takes no memory.
static void copy_what_differs(char *to, const char *from, size_t size) {
  enum { PAGE = 4096 };
  for (size_t done = 0, step = 0; done < size; done += step) {
    step = PAGE - (uintptr_t)(to + done) % PAGE;
    step = step < size - done ? step : size - done;
    if (size < LARGE || memcmp(to + done, from + done, step) != 0)
      memcpy(to + done, from + done, step);
  }
}

// The block's present place is the first of those to choose from.
static void *move_again(void *block, size_t size, size_t kept) {
  unsigned place = draw();
  if (!place || !has_libc())
    return block;
  HOLD_SPARES(place - 1, .size = size);
  int error = errno;
  void *chosen = malloc(size);
  if (chosen) {
    copy_what_differs(chosen, block, kept);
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
  return bytes == SIZE_MAX || &__hauberk_own_allocator || !has_libc()
             ? reallocarray(block, count, size)
             : __hauberk_jitter_realloc(block, bytes);
}
