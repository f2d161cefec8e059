// A pool is a list of slabs, each with a bit for every block that is in use.
// No slab in it is ever unmapped, so a stale pointer to a block can always be
// read. An empty one gives its pages back by mapping fresh ones over them.

#include "pointers/pool.h"

#include "pointers/tags.h"
#include "system.h"
#include "violation.h"

#include <sys/mman.h>

enum {
  SLAB_BYTES = 256 << 10,
  HEADER_BYTES = SMALLEST_PAGE_SIZE,
  BLOCKS_BYTES = SLAB_BYTES - HEADER_BYTES - BLOCK_MARGIN,
  WORD_BITS = 64,
  // A search of all slabs must be worth this many blocks for each.
  RETURNS_PER_SEARCH = 16,
  // Some milliseconds. A sandbox may forbid a call that would sleep.
  LONGEST_WAIT = 1 << 24,
};

struct slab {
  struct slab *_Atomic next;
  // Proves that this address is a slab's, before anything is mapped over it.
  uint64_t tag;
  // No word of `used` before this one is likely to have room.
  atomic_size_t open;
  _Atomic uint64_t used[SLAB_BYTES / SMALLEST_BLOCK / WORD_BITS];
  _Alignas(HEADER_BYTES) char blocks[];
};

// malloc's own form of the call, which sandboxes allow.
static long map_at(void *place, size_t size, int flags) {
  return SYSCALL(SYS_mmap, place, size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static char *map_near(uintptr_t wish, size_t size) {
  long memory = map_at((void *)wish, size, 0);
  if (memory < 0)
    __hauberk_give_up("no memory is left for the tags of code pointers; raise "
                      "`ulimit -v`, the overcommit limit, or under mlockall "
                      "`ulimit -l`");
  return (char *)memory;
}

void *__hauberk_map(size_t size) { return map_near(0, size); }

void __hauberk_unmap(void *memory, size_t size) {
  if (size)
    SYSCALL(SYS_munmap, memory, size);
}

// A slab is aligned to its size, so that its blocks lead to it. Slabs keep well
// away from the program's mappings. Else they would fill the gap that mremap
// leaves above a block, and that block would have to move again and again.
static char *map_aligned(struct pool *pool) {
  struct store *store = the_store();
  // Each pool has a row of slabs to itself.
  uintptr_t away = (pool == &store->leaves ? UINT64_C(256) : 512) << 30;
  uintptr_t wish =
      ((uintptr_t)store & -SLAB_BYTES) - away - pool->slabs++ * SLAB_BYTES;
  char *memory = map_near(wish >> ADDRESS_BITS ? 0 : wish, SLAB_BYTES);
  if (__builtin_is_aligned(memory, SLAB_BYTES))
    return memory;
  __hauberk_unmap(memory, SLAB_BYTES);
  memory = __hauberk_map(2 * (size_t)SLAB_BYTES);
  char *start = __builtin_align_down(memory + SLAB_BYTES, SLAB_BYTES);
  __hauberk_unmap(memory, start - memory);
  __hauberk_unmap(start + SLAB_BYTES, memory + SLAB_BYTES - start);
  return start;
}

static struct slab *map_slab(struct pool *pool) {
  struct slab *slab = (struct slab *)map_aligned(pool);
  slab->tag = make_entry((uintptr_t)slab, fact(FACT_SLAB, 0), 0);
  return slab;
}

// Threads that find the pool full at once need only one slab between them. So
// the others wait for the first, but not for ever: a signal's handler may have
// interrupted it, or a fork left it behind.
void __hauberk_grow_pool(struct pool *pool) {
  struct slab *last = pool->current, *none = NULL;
  struct slab *_Atomic *end = last ? &last->next : &pool->first;
#pragma nounroll
  for (int turn = 0; !*end && turn < LONGEST_WAIT; ++turn)
    if (!pool->is_growing && !atomic_exchange(&pool->is_growing, true))
      break;
  if (!*end) {
    struct slab *slab = map_slab(pool);
    if (!atomic_compare_exchange_strong(end, &none, slab))
      __hauberk_unmap(slab, SLAB_BYTES);
  }
  pool->is_growing = false;
}

static void *take_from(struct slab *slab, size_t size) {
  size_t count = BLOCKS_BYTES / size, open = slab->open;
  for (size_t word = open; word * WORD_BITS < count; ++word) {
    for (uint64_t used = slab->used[word]; ~used;) {
      size_t index = word * WORD_BITS + __builtin_ctzll(~used);
      if (index >= count)
        return NULL;
      if (!atomic_compare_exchange_weak(&slab->used[word], &used,
                                        used | (used + 1)))
        continue;
      if (word != open)
        slab->open = word;
      return slab->blocks + index * size;
    }
  }
  return NULL;
}

void *__hauberk_take_block(struct pool *pool, size_t size) {
  for (struct slab *slab = pool->current;; pool->current = slab) {
    void *block = slab ? take_from(slab, size) : NULL;
    if (block)
      return block;
    slab = slab ? slab->next : pool->first;
    if (!slab && pool->returned > pool->slabs * RETURNS_PER_SEARCH) {
      pool->returned = 0;
      slab = pool->first;
    }
    if (!slab)
      return NULL;
    slab->open = 0;
  }
}

// Takes all of the blocks meanwhile, if none is in use.
static void discard_if_empty(struct slab *slab) {
  enum { WORDS = sizeof slab->used / sizeof *slab->used };
#pragma nounroll
  for (size_t word = WORDS; word--;)
    if (slab->used[word])
      return;
  size_t taken = 0;
#pragma nounroll
  for (uint64_t none = 0;
       taken < WORDS &&
       atomic_compare_exchange_strong(&slab->used[taken], &none, UINT64_MAX);)
    ++taken;
  // After a failure the pages may be gone, so the blocks stay taken.
  if (taken == WORDS &&
      entry_fits(slab->tag, (uintptr_t)slab, fact(FACT_SLAB, 0)) &&
      map_at((char *)slab + page_size(), SLAB_BYTES - page_size(), MAP_FIXED) <
          0)
    return;
#pragma nounroll
  while (taken)
    slab->used[--taken] = 0;
}

void __hauberk_return_block(struct pool *pool, void *block, size_t size) {
#pragma nounroll
  for (size_t i = 0; i < size / WORD; ++i)
    ((volatile uint64_t *)block)[i] = 0;
  struct slab *slab = __builtin_align_down(block, SLAB_BYTES);
  size_t index = ((char *)block - slab->blocks) / size;
  uint64_t bit = UINT64_C(1) << index % WORD_BITS;
  bool was_last = atomic_fetch_and(&slab->used[index / WORD_BITS], ~bit) == bit;
  if (index / WORD_BITS < slab->open)
    slab->open = index / WORD_BITS;
  ++pool->returned;
  if (was_last && slab != pool->current)
    discard_if_empty(slab);
}
