// Puts each heap block in one of JITTER_PLACES places, by choice of block. Each
// is an ordinary one of the allocator's, so free and malloc_usable_size need
// know nothing.
//
// Most come from the reserve (reserve.h). For the others, a random number of
// spares of the same size is held while the real call is made. Blocks that are
// live together differ, so that works with any allocator, size and alignment.

#define ZERO_LINKAGE static __attribute__((unused))

#include "abi/jitter.h"
#include "jitter/needed.h"
#include "jitter/place.h"
#include "jitter/reserve.h"
#include "libc_facts.h"
#include "module_set.h"
#include "state.h"
#include "system.h"
#include "zero/allocator.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

// `#pragma weak` would turn FORTIFY's inline memcpy into a definition.
#define MAKE_WEAK(name) ".weak " #name "\n"
__asm__(EACH_NEEDED(MAKE_WEAK));

// A program's own allocator may lack these. In a static link they would then
// bring in libc's as well.
// Where the canary's secret is a variable, it is libc's too.
__asm__(MAKE_WEAK(__stack_chk_guard));
#pragma weak aligned_alloc
#pragma weak memalign
#pragma weak posix_memalign

// The compiler defines it beside a program's own malloc, which may count calls.
extern const char __hauberk_own_allocator
    __attribute__((weak, visibility("default")));

void *new_object_or_null(size_t, const void *) WEAK("_ZnwmRKSt9nothrow_t");
void *new_array_or_null(size_t, const void *) WEAK("_ZnamRKSt9nothrow_t");

// clang-format off
#define EACH_KIN(X)                                                            \
  X(calloc) X(realloc) X(reallocarray) X(aligned_alloc) X(memalign)            \
  X(posix_memalign) X(strdup) X(strndup)
// clang-format on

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
  return &__hauberk_own_allocator ? 0 : draw_place(own_lane());
}

// The compiler takes these addresses not to be null.
static bool is_there(void *function) {
  __asm__("" : "+r"(function));
  return function;
}

#define AND_LINKED(name) &&is_there((void *)(name))

// Without all of libc's part, a stand-in makes just the real call. The answer
// is kept, since `pointers` makes a record of each function that is cast.
static bool has_libc(void) {
  static atomic_bool is_sure;
  return is_sure || (is_sure = true EACH_NEEDED(AND_LINKED));
}

// Spares that filled a limit would make other threads' allocations fail. Large
// blocks of up to this size have spares.
static size_t largest_spare;

// Who may use the reserve. The allocator is examined by the first to ask, since
// it may not be ready when this module starts.
enum { FOR_MALLOC = 1, FOR_KIN = 2, FOR_NEW = 4, UNEXAMINED = 8 };
static _Atomic unsigned char reserve_is;

// A sandbox may forbid the question later.
__attribute__((constructor(101))) static void read_limits(void) {
  enum { SHARE = 32, RESERVES_SHARE = 16 };
  struct rlimit space = {0}, data = {0};
  SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
  SYSCALL(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
  rlim_t least =
      space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
  largest_spare = least / SHARE / JITTER_PLACES;
  if (least / RESERVES_SHARE >= WHOLE_RESERVE && has_libc() &&
      !&__hauberk_own_allocator)
    reserve_is = UNEXAMINED;
}

// A module that lasts frees nothing, since exit may have interrupted malloc.
__attribute__((destructor(101))) static void unload(void) {
  if (!__hauberk_count_lasting() || __hauberk_is_lasting(&__hauberk_state.self))
    return;
  stop_following_forks();
  if (atomic_exchange(&reserve_is, 0) & FOR_MALLOC)
    free_reserve();
}

static loader_record home_of(void *function) {
  return __hauberk_zero_module(function);
}

#define AND_UNREPLACED(name)                                                   \
  &&(home_of((void *)(name)) == home_of((void *)malloc) ||                     \
     home_of((void *)(name)) == home_of((void *)only_in_libc))

// The reserve takes the place of a call, which a function of the program's own
// would miss. In a static program, those cannot be told from libc's.
static bool is_kin_unreplaced(void) {
  return home_of((void *)malloc) != home_of((void *)home_of)
                                        EACH_KIN(AND_UNREPLACED);
}

// Whether each operator new that takes no alignment only passes on to malloc.
static bool is_new_unreplaced(void) {
  loader_record home = home_of((void *)new_object);
  bool is_jemallocs =
      allocator_has(IS_JEMALLOC) && home == home_of((void *)malloc);
  return (is_jemallocs || is_standard_new((void *)new_object)) &&
         home == home_of((void *)new_array) &&
         home == home_of((void *)new_object_or_null) &&
         home == home_of((void *)new_array_or_null);
}

__attribute__((noinline)) static unsigned examine(void) {
  if (!allocator_has(IS_LIBCS | IS_JEMALLOC))
    return reserve_is = 0;
  return reserve_is = FOR_MALLOC | (is_kin_unreplaced() ? FOR_KIN : 0) |
                      (is_new_unreplaced() ? FOR_NEW : 0);
}

// Null if the request must take spares.
INLINED void *reserved(unsigned user, size_t size) {
  unsigned users = reserve_is;
  if (users == UNEXAMINED)
    users = examine();
  return users & user && size <= LARGEST_RESERVED ? exchange_with_reserve(size)
                                                  : NULL;
}

// For operator new, before it takes spares.
void *__hauberk_jitter_reserved(size_t size) { return reserved(FOR_NEW, size); }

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

// Only a program that has a weak function calls the stand-in for it.
// NOLINTBEGIN(clang-analyzer-core.CallAndMessage)

void *__hauberk_jitter_malloc(size_t size) {
  void *block = reserved(FOR_MALLOC, size);
  if (block)
    return block;
  HOLD_SPARES(draw(), .size = size);
  return malloc(size);
}

void *__hauberk_jitter_calloc(size_t count, size_t size) {
  char *block = reserved(FOR_KIN, product(count, size));
  if (block) {
    // As calloc does, it clears the slack too, and leaves fresh pages alone.
    size_t usable = malloc_usable_size(block);
    if (usable < LARGE || !__hauberk_zero_is_fresh(block, 0))
      clear(block, usable);
    return block;
  }
  HOLD_SPARES(draw(), .size = product(count, size), .zeroed = true);
  return calloc(count, size);
}

// jemalloc may align a block only as far as its size needs.
static void *reserved_aligned(size_t alignment, size_t size) {
  bool is_usual =
      alignment == sizeof(void *) || alignment == _Alignof(max_align_t);
  return is_usual && size && size <= LARGEST_RESERVED
             ? reserved(FOR_KIN, __builtin_align_up(size, alignment))
             : NULL;
}

void *__hauberk_jitter_aligned_alloc(size_t alignment, size_t size) {
  void *block = reserved_aligned(alignment, size);
  if (block)
    return block;
  HOLD_SPARES(draw(), .size = size, .alignment = alignment);
  return aligned_alloc(alignment, size);
}

void *__hauberk_jitter_memalign(size_t alignment, size_t size) {
  void *block = reserved_aligned(alignment, size);
  if (block)
    return block;
  HOLD_SPARES(draw(), .size = size, .alignment = alignment);
  return memalign(alignment, size);
}

int __hauberk_jitter_posix_memalign(void **result, size_t alignment,
                                    size_t size) {
  void *block = reserved_aligned(alignment, size);
  if (block) {
    *result = block;
    return 0;
  }
  HOLD_SPARES(draw(), .size = size, .alignment = alignment);
  return posix_memalign(result, alignment, size);
}

static char *reserved_copy(const char *text, size_t length) {
  char *block = reserved(FOR_KIN, length + 1);
  if (block) {
    memcpy(block, text, length);
    block[length] = '\0';
  }
  return block;
}

char *__hauberk_jitter_strdup(const char *text) {
  size_t length = has_libc() ? strlen(text) : 0;
  char *copy = reserved_copy(text, length);
  if (copy)
    return copy;
  HOLD_SPARES(draw(), .size = length + 1);
  return strdup(text);
}

char *__hauberk_jitter_strndup(const char *text, size_t most) {
  size_t length = has_libc() ? strnlen(text, most) : 0;
  char *copy = reserved_copy(text, length);
  if (copy)
    return copy;
  HOLD_SPARES(draw(), .size = length + 1);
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
  for (size_t done = 0, step = 0; done < size; done += step) {
    step = PAGE - (uintptr_t)(to + done) % PAGE;
    step = step < size - done ? step : size - done;
    if (size < LARGE || memcmp(to + done, from + done, step) != 0)
      memcpy(to + done, from + done, step);
  }
}

// Null if the block is to stay: its present place is the first to choose from.
static void *other_place(size_t size) {
  void *block = reserved(FOR_MALLOC, size);
  unsigned place = block ? 0 : draw();
  if (!place)
    return block;
  HOLD_SPARES(place - 1, .size = size);
  return malloc(size);
}

static void *move_again(void *block, size_t size, size_t kept) {
  if (!has_libc())
    return block;
  int error = errno;
  void *chosen = other_place(size);
  if (chosen) {
    copy_what_differs(chosen, block, kept);
    free_spare(block, size);
  }
  errno = error;
  return chosen ? chosen : block;
}

// To move a block that can grow in place would make a loop of small steps
// quadratic. So only a block that has moved anyway gets a random place.
void *__hauberk_jitter_realloc(void *block, size_t size) {
  if (!block) {
    block = reserved(FOR_KIN, size);
    if (block)
      return block;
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

// NOLINTEND(clang-analyzer-core.CallAndMessage)
