// A slot's address leads to its entry in three steps:
//
//   1. A hash table has a *region* for each 8 MiB of addresses that has tags.
//   2. A region has two *leaves* for each page: one for the even words, and one
//      for the odd words, where a heap of C++ objects has no pointers.
//   3. A leaf has a byte for each of its 256 words. That is the index of the
//      word's entry. Entries are handed out in order, in *chunks* of 16.
//
// So a page with pointers costs 520 bytes, and each pointer after the 15th
// costs 8. No address space is reserved, which mlockall would count.
//
// Each part is made when it is first written, and an entry never moves. Readers
// need no lock, and writers only a compare-and-swap, which a signal or a fork
// may interrupt anywhere. sweep.c frees the leaves of pages that are unmapped.
//
// Where memory is weakly ordered, each part is complete before an atomic
// operation with release semantics links it in. C follows the links by
// acquiring loads. The assembly computes each address from the last load, and
// the first from the slot's, which orders those loads too. So a thread finds a
// slot's tag whenever it could rely on the slot's value. Only a shared slot may
// be loaded with no such order. Its writer has a fence between the tag and the
// pointer (tags.c), and a check that has failed looks again after another
// (rules.c).

#include "pointers/leaves.h"

#include "violation.h"

_Static_assert(sizeof(struct store) <= STORE_SIZE, "the store must fit");
_Static_assert(offsetof(struct store, acceptances) == STORE_ACCEPTANCES &&
                   offsetof(struct store, usual_labels) == STORE_USUAL_LABELS &&
                   offsetof(struct region, key) == REGION_KEY &&
                   offsetof(struct region, leaves) == REGION_LEAVES &&
                   offsetof(struct leaf, chunks) == LEAF_CHUNKS &&
                   offsetof(struct leaf, indexes) == LEAF_INDEXES &&
                   offsetof(struct leaf, claims) + 2 == LEAF_IS_FULL,
               "the assembly must find the fields");
_Static_assert(CHUNK_BYTES >= SMALLEST_BLOCK &&
                   LEAF_PLACES * WORD <= BLOCK_MARGIN,
               "no chunk may lie where an offset of 0 leads");

void __hauberk_attach_store(uintptr_t anchor) {
  struct store *store = (struct store *)(anchor + STORE_OFFSET);
  atomic_thread_fence(memory_order_release);
  __hauberk_state.store = store;
  __hauberk_short_cuts.hints = (const void *)store->hints;
  __hauberk_short_cuts.buckets = (const void *)store->buckets;
  atomic_store(&__hauberk_short_cuts.bucket_mask, (BUCKETS - 1UL) * WORD);
}

static void *new_block(struct pool *pool, size_t size) {
  void *block = NULL;
  while (!(block = __hauberk_take_block(pool, size)))
    __hauberk_grow_pool(pool);
  return block;
}

static struct leaf *new_leaf(struct store *store) {
  struct leaf *leaf = __hauberk_take_block(&store->leaves, sizeof *leaf);
  if (leaf)
    return leaf;
  __hauberk_sweep_some();
  return new_block(&store->leaves, sizeof *leaf);
}

static struct region *make_region(struct store *store, int plane,
                                  uintptr_t slot) {
  if (untagged(slot) >> ADDRESS_BITS)
    __hauberk_give_up(
        "a code pointer is stored above " ADDRESS_LIMIT
        ", where it can have no "
        "tag; map that memory lower, or build with -fno-hauberk=pointers");
  struct region *fresh = __hauberk_map(sizeof *fresh), *found = NULL;
  fresh->key = key_of(plane, slot);
  for (struct region *_Atomic *end = bucket_of(store, plane, slot);
       !atomic_compare_exchange_strong(end, &found, fresh); found = NULL) {
    if (found->key == fresh->key) {
      __hauberk_unmap(fresh, sizeof *fresh);
      return found;
    }
    end = &found->next;
  }
  while (!atomic_compare_exchange_weak(&store->regions, &fresh->older, fresh))
    ;
  return fresh;
}

static __attribute__((noinline)) struct leaf *
add_leaf(struct store *store, struct region *region, uintptr_t slot) {
  uint64_t stretch = UINT64_C(1) << slot % REGION_BYTES / STRETCH_BYTES;
  if (!(region->stretches & stretch))
    region->stretches |= stretch;
  struct leaf *fresh = new_leaf(store);
  for (leaf_link *link = link_in(region, slot);;) {
    intptr_t none = 0;
    if (atomic_compare_exchange_strong(link, &none, (intptr_t)fresh))
      return fresh;
    struct leaf *found = leaf_at(link);
    if (found) {
      __hauberk_return_block(&store->leaves, fresh, sizeof *fresh);
      return found;
    }
  }
}

struct leaf *__hauberk_make_leaf(int plane, uintptr_t slot) {
  struct store *store = the_store();
  struct region *region = find_region(store, plane, slot);
  if (!region)
    region = make_region(store, plane, slot);
  struct leaf *leaf = leaf_at(link_in(region, slot));
  if (!leaf)
    leaf = add_leaf(store, region, slot);
  if (slot % WORD && !leaf->has_unaligned)
    leaf->has_unaligned = true;
  return leaf;
}

static __attribute__((noinline)) void add_chunk(struct leaf *leaf,
                                                size_t index) {
  struct pool *pool = &the_store()->chunks;
  void *fresh = new_block(pool, CHUNK_BYTES);
  intptr_t none = 0;
  if (!atomic_compare_exchange_strong(
          &leaf->chunks[index / CHUNK_ENTRIES], &none,
          (intptr_t)((uintptr_t)fresh - (uintptr_t)leaf - index * WORD)))
    __hauberk_return_block(pool, fresh, CHUNK_BYTES);
}

static void publish(struct leaf *leaf, size_t claims) {
  atomic_store_explicit(&leaf->indexes[claims % LEAF_PLACES],
                        claims / LEAF_PLACES % LEAF_PLACES,
                        memory_order_release);
}

// A claim takes one atomic step, and writing its index a second. Whoever comes
// between the two does the second as well.
entry *__hauberk_claim_entry(struct leaf *leaf, uintptr_t slot) {
  struct store *store = the_store();
  uintptr_t line = 1 << TAGGED_LINES_SHIFT;
  int quarter = 1 << (FIRST_QUARTER_BIT + (slot % line >> QUARTER_SHIFT));
  set_hint(hint_for(store, slot, TAGGED_LINES_SHIFT),
           HINT_TAGGED_LINE | quarter);
  set_hint(hint_for(store, slot - line, TAGGED_LINES_SHIFT), HINT_TAGGED_LINE);

  size_t place = place_of(slot);
  for (unsigned claims = leaf->claims;;) {
    size_t count = claims / LEAF_PLACES;
    if (count)
      publish(leaf, claims);
    size_t index = leaf->indexes[place];
    if (index || count >= LEAF_PLACES)
      return entry_at(leaf, index);
    index = (count + 1) % LEAF_PLACES;
    if (index && index % CHUNK_ENTRIES == 0 &&
        !leaf->chunks[index / CHUNK_ENTRIES])
      add_chunk(leaf, index);
    unsigned mine = (count + 1) * LEAF_PLACES + place;
    if (atomic_compare_exchange_weak(&leaf->claims, &claims, mine)) {
      publish(leaf, mine);
      return entry_at(leaf, index);
    }
  }
}

entry *__hauberk_make_entry(int plane, uintptr_t slot) {
  return make_entry_in(__hauberk_make_leaf(plane, slot), slot);
}

entry *__hauberk_find_entry(int plane, uintptr_t slot) {
  struct region *region = find_region(the_store(), plane, slot);
  struct leaf *leaf = region ? leaf_at(link_in(region, slot)) : NULL;
  if (!leaf)
    return NULL;
  bool is_full = entries_in(leaf) == LEAF_PLACES;
  size_t index = leaf->indexes[place_of(slot)];
  return index || is_full ? entry_at(leaf, index) : NULL;
}
