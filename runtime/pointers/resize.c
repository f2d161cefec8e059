// Carries tags along where a function of libc may move a block.
//
// Only realloc's result tells whether a block has moved, and by then the old
// one is free. With one thread its entries are still there, so a block that
// stays costs nothing. With more, another thread may overwrite them, so they
// are copied to a *stash* beforehand. To keep small steps from costing a stash
// each, a block with many tags then grows by half at least.

#include "libc_facts.h"
#include "linkage.h"
#include "pointers/moves.h"
#include "pointers/tags.h"
#include "pointers/walk.h"
#include "start.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#pragma weak malloc_usable_size
#pragma weak mremap
#pragma weak realloc
#pragma weak reallocarray

typedef void *resizer(void *, long, long, long, long);

// The start of `struct obstack`, in glibc and in gnulib.
struct obstack {
  long chunk_size;
  void *chunk;
  char *object_base, *next_free;
};
typedef void grower(struct obstack *, long);

#pragma GCC visibility push(hidden)
__attribute__((weak)) resizer __hauberk_jitter_realloc,
    __hauberk_jitter_reallocarray;
#pragma GCC visibility pop

enum {
  STASH_ON_STACK = 64,
  // From here on, an allocator may have unmapped the old block.
  LARGE = 64 << 10,
};

// An entry of a linkage table that is not bound yet leads back to its module.
static const void *home_of(void *function) {
  struct module module, target;
  if (!__hauberk_find_module((uintptr_t)function, &module))
    return NULL;
  void *linked = linked_function(function);
  if (!linked)
    return module.segments;
  return __hauberk_find_module((uintptr_t)linked, &target) &&
                 target.segments != module.segments
             ? target.segments
             : NULL;
}

void __hauberk_meet_allocator(void) {
  const void *home = realloc ? home_of((void *)realloc) : NULL;
  if (home && malloc_usable_size && may_trust_usable_size() &&
      home == home_of((void *)malloc_usable_size))
    __hauberk_state.usable_size = malloc_usable_size;
}

static bool takes_count(const void *resize) {
  return resize == (void *)reallocarray ||
         resize == (void *)__hauberk_jitter_reallocarray;
}

// 0 if it is not known.
static size_t size_of(void *block, const void *resize) {
  bool is_mallocs = resize == (void *)realloc ||
                    resize == (void *)__hauberk_jitter_realloc ||
                    takes_count(resize);
  return is_mallocs && __hauberk_state.usable_size
             ? __hauberk_state.usable_size(block)
             : 0;
}

struct call {
  resizer *resize;
  void *block;
  long a, b, c, d;
};

INLINED void *make(struct call call) {
  return call.resize(call.block, call.a, call.b, call.c, call.d);
}

static bool has_moved(const void *block, const void *result) {
  return result != block && result && result != MAP_FAILED;
}

static void leave(void *block, size_t size) {
  if (size >= LARGE)
    __hauberk_unmapped(block, size);
}

// `kept` is at least the number of bytes that the new block keeps of the old.
INLINED void *resize_alone(struct call call, size_t kept) {
  atomic_bool *is_rescuing = &the_store()->is_rescuing;
  bool was_rescuing = *is_rescuing;
  atomic_store_explicit(is_rescuing, true, memory_order_relaxed);
  void *result = make(call);
  bool moved = has_moved(call.block, result);
  if (moved)
    __hauberk_follow_move(kept, (uintptr_t)result, (uintptr_t)call.block);
  atomic_store_explicit(is_rescuing, was_rescuing, memory_order_release);
  if (moved)
    leave(call.block, kept);
  return result;
}

struct stash {
  struct stashed {
    uintptr_t slot;
    uint64_t entry;
  } *rows;
  size_t used, room;
};

INLINED void keep(uintptr_t slot, struct leaf *leaf, size_t index,
                  void *argument) {
  struct stash *stash = argument;
  if (stash->used < stash->room)
    stash->rows[stash->used] = (struct stashed){slot, *entry_at(leaf, index)};
  ++stash->used;
}

static struct stash fill(struct stashed *rows, size_t room, void *block,
                         size_t size) {
  struct stash stash = {rows, 0, room};
  walk_up((uintptr_t)block, size, keep, &stash);
  return stash;
}

// Entries from beyond the old block fit no value.
static void *resize_with_stash(struct call call, size_t kept) {
  struct stashed on_stack[STASH_ON_STACK];
  struct stash stash = fill(on_stack, STASH_ON_STACK, call.block, kept);
  if (stash.used > stash.room)
    stash = fill(__hauberk_map(stash.used * sizeof *on_stack), stash.used,
                 call.block, kept);

  void *result = make(call);
  uintptr_t distance = (uintptr_t)result - (uintptr_t)call.block;
  if (has_moved(call.block, result)) {
    leave(call.block, kept);
    for (size_t i = 0; i < stash.used && i < stash.room; ++i) {
      struct stashed row = stash.rows[i];
      uint64_t value = *(const volatile any_word *)(row.slot + distance);
      unsigned label = label_in(row.entry, value, row.slot);
      if (label)
        __hauberk_write_tag(value, row.slot + distance, label);
    }
  }
  if (stash.rows != on_stack)
    __hauberk_unmap(stash.rows, stash.room * sizeof *on_stack);
  return result;
}

// Whether a walk would meet many tags or pages. This one stops early.
static bool is_costly(uintptr_t start, size_t size) {
  if (size <= (size_t)STASH_ON_STACK * WORD || !can_hold_pointer(start, size))
    return false;
  uintptr_t lowest = start & -LEAF_BYTES, highest = start + size - 1;
  size_t steps = 0;
  struct region *region = NULL;
  for (uintptr_t page = lowest;
       steps <= STASH_ON_STACK &&
       (region = seek_page(the_store(), &page, lowest, highest, false));
       page += LEAF_BYTES, ++steps)
    for (uintptr_t half = 0; half <= WORD; half += WORD) {
      struct leaf *leaf = leaf_at(link_in(region, page + half));
      steps += leaf ? entries_in(leaf) : 0;
    }
  return steps > STASH_ON_STACK;
}

static __attribute__((noinline)) void *resize_among_threads(struct call call,
                                                            size_t size,
                                                            size_t usable,
                                                            size_t kept) {
  if (!is_costly((uintptr_t)call.block, kept))
    return resize_with_stash(call, kept);

  if ((void *)call.resize == (void *)mremap && !(call.c & ~MREMAP_MAYMOVE)) {
    struct call in_place = call;
    in_place.c = 0;
    void *result = make(in_place);
    if (result != MAP_FAILED || !call.c)
      return result;
  }

  size_t product = 0, roomy = usable + usable / 2;
  if (takes_count((void *)call.resize) &&
      __builtin_mul_overflow((size_t)call.a, (size_t)call.b, &product))
    return make(call);
  if (usable - usable / 8 * 3 <= size && size <= usable)
    return call.block;
  void *result = NULL;
  if (usable < size && size < roomy)
    result = resize_with_stash(
        (struct call){call.resize, call.block, (long)roomy, 1, 0, 0}, kept);
  return result ? result : resize_with_stash(call, kept);
}

static bool may_have_tags(void *block, size_t size) {
  const _Atomic uint8_t *hints = __hauberk_short_cuts.hints;
  return block &&
         (size > 1 << TAGGED_LINES_SHIFT ||
          hints[((uintptr_t)block >> TAGGED_LINES_SHIFT) % HINTS_SIZE] &
              HINT_TAGGED_LINE);
}

// It is apart, so that a block with no tags needs no frame.
static __attribute__((noinline)) void *
resize_with_tags(resizer *resize, size_t size, void *block, long a, long b,
                 long c, long d) {
  struct call call = {resize, block, a, b, c, d};
  size_t usable = size_of(block, (void *)resize);
  size_t kept = usable && usable < size ? usable : size;
  return is_single_threaded() ? resize_alone(call, kept)
                              : resize_among_threads(call, size, usable, kept);
}

// Calls realloc or its like, which gives `block` this new size.
void *__hauberk_resize(resizer *resize, size_t size, void *block, long a,
                       long b, long c, long d) {
  return may_have_tags(block, size)
             ? resize_with_tags(resize, size, block, a, b, c, d)
             : resize(block, a, b, c, d);
}

// The same for any other library's function, which `resize` calls with the
// arguments in `packed`. At most `kept` bytes move.
//
// The function may store code pointers of its own, or never return. A stash
// stands both, so only a block with many tags goes without.
void *__hauberk_resize_packed(resizer *resize, size_t kept, void *block,
                              void *packed) {
  struct call call = {resize, block, (long)packed, 0, 0, 0};
  if (!may_have_tags(block, kept))
    return make(call);
  return is_single_threaded() && is_costly((uintptr_t)block, kept)
             ? resize_alone(call, kept)
             : resize_with_stash(call, kept);
}

static void *move_object(void *object, long grow, long pool, long length,
                         long unused) {
  (void)object, (void)unused;
  ((grower *)grow)((struct obstack *)pool, length);
  return ((struct obstack *)pool)->object_base;
}

// Calls the function that gives an obstack a new chunk. The pool's own
// functions run meanwhile, and may do anything.
void __hauberk_grow_obstack(grower *grow, struct obstack *pool, long length) {
  resize_with_stash((struct call){move_object, pool->object_base, (long)grow,
                                  (long)pool, length, 0},
                    pool->next_free - pool->object_base);
}
