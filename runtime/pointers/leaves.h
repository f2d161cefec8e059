// The parts of the tag store, for the files that walk it. store.c explains
// them.
#ifndef HAUBERK_POINTERS_LEAVES_H
#define HAUBERK_POINTERS_LEAVES_H

#include "pointers/store.h"
#include "system.h"

#pragma GCC visibility push(hidden)

enum {
  REGION_PAGES = REGION_BYTES / LEAF_BYTES,
  STRETCH_BYTES = REGION_BYTES / 64,
  CHUNK_ENTRIES = 1 << CHUNK_SHIFT,
  CHUNK_BYTES = CHUNK_ENTRIES * WORD,
  PLANE_SHIFT = 48,
};

// The address of a leaf. sweep.c may set the bits above it for a while, which
// makes the number negative.
typedef _Atomic intptr_t leaf_link;

struct region {
  struct region *_Atomic next; // in its bucket
  uint64_t key;
  struct region *older;
  // A bit for each stretch that has ever had a leaf.
  _Atomic uint64_t stretches;
  // For the even words of each page, and for the odd ones.
  leaf_link leaves[2][REGION_PAGES];
};

struct leaf {
  entry first_chunk[CHUNK_ENTRIES];
  // What to add to the address that an entry would have in a long first chunk.
  _Atomic intptr_t chunks[LEAF_PLACES / CHUNK_ENTRIES];
  // A place has an entry if its index is not 0. The last one to come gets 0.
  _Atomic uint8_t indexes[LEAF_PLACES];
  // How many places have an entry, times LEAF_PLACES, plus the latest of them.
  atomic_uint claims;
  // Whether a pointer has ever started inside one of the words.
  atomic_bool has_unaligned;
};

INLINED uint64_t key_of(int plane, uintptr_t slot) {
  return (uint64_t)plane << PLANE_SHIFT | untagged(slot) >> REGION_SHIFT;
}

// Other planes keep out of the way of the pointers of the same memory.
INLINED struct region *_Atomic *bucket_of(struct store *store, int plane,
                                          uintptr_t slot) {
  size_t apart = (size_t)plane * (BUCKETS / PLANES);
  return &store->buckets[((slot >> REGION_SHIFT) + apart) % BUCKETS];
}

INLINED struct region *find_region(struct store *store, int plane,
                                   uintptr_t slot) {
  struct region *region = *bucket_of(store, plane, slot);
  while (region && region->key != key_of(plane, slot))
    region = region->next;
  return region;
}

INLINED leaf_link *link_in(struct region *region, uintptr_t slot) {
  return &region->leaves[slot / WORD % 2][slot / LEAF_BYTES % REGION_PAGES];
}

// Takes back a leaf that sweep.c is about to free. Null if that is too late.
struct leaf *__hauberk_keep_leaf(leaf_link *);

INLINED struct leaf *leaf_at(leaf_link *link) {
  intptr_t leaf = *link;
  return leaf < 0 ? __hauberk_keep_leaf(link) : (struct leaf *)leaf;
}

INLINED size_t place_of(uintptr_t slot) {
  return slot / WORD / 2 % LEAF_PLACES;
}

INLINED size_t entries_in(const struct leaf *leaf) {
  return leaf->claims / LEAF_PLACES;
}

INLINED entry *entry_at(struct leaf *leaf, size_t index) {
  return (entry *)((uintptr_t)leaf + index * WORD +
                   leaf->chunks[index / CHUNK_ENTRIES]);
}

// The leaf of a slot, and its entry there. Each is made if there is none.
struct leaf *__hauberk_make_leaf(int plane, uintptr_t slot);
entry *__hauberk_claim_entry(struct leaf *, uintptr_t slot);

INLINED entry *make_entry_in(struct leaf *leaf, uintptr_t slot) {
  size_t index = leaf->indexes[place_of(slot)];
  return index ? entry_at(leaf, index) : __hauberk_claim_entry(leaf, slot);
}

// Moves `at` on, or back, to the first page that may have pointers with tags,
// and returns its region. Null if there is none from `lowest` to `highest`.
INLINED struct region *seek_page(struct store *store, uintptr_t *at,
                                 uintptr_t lowest, uintptr_t highest,
                                 bool downwards) {
  while (*at - lowest <= highest - lowest) {
    struct region *region = find_region(store, POINTER_PLANE, *at);
    uint64_t used = region ? region->stretches : 0;
    unsigned stretch = *at % REGION_BYTES / STRETCH_BYTES;
    if (used >> stretch & 1)
      return region;
    uint64_t ahead = downwards ? used << (63 - stretch) : used >> stretch;
    uintptr_t gap = ahead ? STRETCH_BYTES : REGION_BYTES;
    *at = (*at & -gap) + (downwards ? -LEAF_BYTES : gap);
  }
  return NULL;
}

#pragma GCC visibility pop

#endif
