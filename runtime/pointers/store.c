// A slot's address leads to its entry in three steps, as in a page table:
//
//   plane[slot >> 26] -> region[slot >> 8 & 0x3ffff] -> leaf[slot >> 3 & 31]
//
// No two slots share an entry, and no large reservation is needed. Each part is
// made when first written and never freed, so readers need no lock, and writers
// only a compare-and-swap, which a signal may interrupt.

#include "pointers/store.h"

#include "options.h"
#include "state.h"
#include "system.h"
#include "violation.h"

#include <sys/mman.h>

enum {
  REGIONS = 1L << (ADDRESS_BITS - REGION_SHIFT),
  STRETCH_BYTES = 16 << 10,
  CHUNK_LEAVES = 1023,
};

struct region {
  lazy_pointer leaves[REGION_BYTES / LEAF_BYTES];
  // Lets the scan of a large copy skip what has no leaf.
  _Atomic bool stretch_is_used[REGION_BYTES / STRETCH_BYTES];
};

struct chunk {
  entry leaves[CHUNK_LEAVES][LEAF_BYTES / WORD];
  atomic_size_t taken;
};

_Static_assert(sizeof(struct store) <= STORE_SIZE, "the store must fit");

_Static_assert(TAGGED_LINES_SHIFT == LEAF_SHIFT,
               "a line is what a leaf covers");

struct store *__hauberk_store(void) {
  if (!__hauberk_state.store)
    __hauberk_cpu_tag(0, 0);
  return __hauberk_state.store;
}

static _Noreturn void give_up(const char *reason) {
  struct message message;
  __hauberk_message_start(&message);
  __hauberk_message_add(&message, reason);
  __hauberk_abort(&message);
}

void *__hauberk_map(size_t size) {
  long memory = SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory < 0)
    give_up("no memory is left for the tags of code pointers; allow about "
            "32 MiB more, in `ulimit -v` or the overcommit limit");
  // Most of it is never touched.
  SYSCALL(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
  return (void *)memory;
}

// Returns whichever replaced `old`: this new mapping, or another thread's.
static void *replace(lazy_pointer *place, void *old, size_t size) {
  void *fresh = __hauberk_map(size);
  if (atomic_compare_exchange_strong(place, &old, fresh))
    return fresh;
  SYSCALL(SYS_munmap, fresh, size);
  return old;
}

void *__hauberk_map_first(lazy_pointer *place, size_t size) {
  return replace(place, NULL, size);
}

static entry *new_leaf(uintptr_t slot) {
  struct store *store = __hauberk_store();
  uintptr_t line = slot >> TAGGED_LINES_SHIFT;
  store->hints.tagged_lines[line % HINTS_SIZE] = 1;
  store->hints.tagged_lines[(line - 1) % HINTS_SIZE] = 1;
  for (struct chunk *chunk = store->leaf_chunk;;) {
    size_t index = chunk ? chunk->taken++ : CHUNK_LEAVES;
    if (index < CHUNK_LEAVES)
      return chunk->leaves[index];
    chunk = replace(&store->leaf_chunk, chunk, sizeof *chunk);
  }
}

static lazy_pointer *regions_of(int plane) {
  return map_once(&__hauberk_store()->planes[plane],
                  REGIONS * sizeof(lazy_pointer));
}

void __hauberk_attach_store(uintptr_t anchor) {
  struct store *store = (struct store *)(anchor + STORE_OFFSET);
  __hauberk_state.store = store;
  __hauberk_state.hints = &store->hints;
  if (!__hauberk_uses_tags)
    return;
  __hauberk_state.regions = regions_of(POINTER_PLANE);
  __hauberk_state.region_count = REGIONS;
}

static lazy_pointer *leaf_in(struct region *region, uintptr_t slot) {
  return &region->leaves[slot % REGION_BYTES / LEAF_BYTES];
}

static _Atomic bool *stretch_in(struct region *region, uintptr_t slot) {
  return &region->stretch_is_used[slot % REGION_BYTES / STRETCH_BYTES];
}

static entry *find(lazy_pointer *regions, uintptr_t slot) {
  struct region *region =
      slot >> ADDRESS_BITS ? NULL : regions[slot >> REGION_SHIFT];
  entry *leaf = region ? *leaf_in(region, slot) : NULL;
  return leaf ? &leaf[slot % LEAF_BYTES / WORD] : NULL;
}

uint64_t __hauberk_read_entry(int plane, uintptr_t slot) {
  entry *found = find(regions_of(plane), slot);
  return found ? *found : 0;
}

void __hauberk_write_entry(int plane, uintptr_t slot, uint64_t value) {
  lazy_pointer *regions = regions_of(plane);
  if (value && !find(regions, slot)) {
    if (slot >> ADDRESS_BITS)
      give_up(
          "a code pointer is stored above 128 TiB, where it can have no "
          "tag; map that memory lower, or build with -fno-hauberk=pointers");
    struct region *region =
        map_once(&regions[slot >> REGION_SHIFT], sizeof *region);
    void *none = NULL;
    *stretch_in(region, slot) = true;
    atomic_compare_exchange_strong(leaf_in(region, slot), &none,
                                   new_leaf(slot));
  }
  entry *found = find(regions, slot);
  if (found)
    atomic_store_explicit(found, value, memory_order_release);
}

void __hauberk_each_entry(uintptr_t start, size_t size, bool downwards,
                          entry_visitor *visit, void *argument) {
  if (size < WORD || (start | size | (start + size)) >> ADDRESS_BITS)
    return;
  lazy_pointer *regions = regions_of(POINTER_PLANE);
  uintptr_t last = start + size - WORD;
  uintptr_t lowest = start & -WORD, highest = last & -WORD;
  uintptr_t step = downwards ? -WORD : WORD;
  for (uintptr_t at = downwards ? highest : lowest;
       at - lowest <= highest - lowest;) {
    struct region *region = regions[at >> REGION_SHIFT];
    bool used = region && *stretch_in(region, at);
    entry *leaf = used ? *leaf_in(region, at) : NULL;
    if (!leaf) {
      uintptr_t gap = used ? LEAF_BYTES : region ? STRETCH_BYTES : REGION_BYTES;
      at = (at & -gap) + (downwards ? step : gap);
      continue;
    }
    for (uintptr_t base = at & -LEAF_BYTES;
         at - base < LEAF_BYTES && at - lowest <= highest - lowest;
         at += step) {
      uint64_t found = leaf[(at - base) / WORD];
      uintptr_t slot = at + found % WORD;
      if (found && start <= slot && slot <= last)
        visit(slot, found, argument);
    }
  }
}
