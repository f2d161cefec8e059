// Visits the tags of a range of memory, at a cost that follows their number.
#ifndef HAUBERK_POINTERS_WALK_H
#define HAUBERK_POINTERS_WALK_H

#include "pointers/leaves.h"

// A walk takes aligned *pieces* in order, and the words of each in any order.
enum { PIECE_WORDS = 64, PIECE_BYTES = PIECE_WORDS * WORD };

struct walk {
  // The lowest and the highest address at which a pointer can start.
  uintptr_t first, last;
  bool downwards;
  // The next piece. `leaves` are those of `page`.
  uintptr_t piece, page;
  struct leaf *leaves[2];
};

INLINED bool can_hold_pointer(uintptr_t start, size_t size) {
  return size >= WORD &&
         !((untagged(start | (start + size)) | size) >> ADDRESS_BITS);
}

// The range must be able to hold a pointer.
INLINED struct walk start_walk(uintptr_t start, size_t size, bool downwards) {
  uintptr_t last = start + size - WORD;
  return (struct walk){.first = start,
                       .last = last,
                       .downwards = downwards,
                       .piece = (downwards ? last : start) & -PIECE_BYTES,
                       .page = UINTPTR_MAX};
}

// Goes on to a page that has a leaf.
INLINED bool turn_page(struct walk *walk) {
  uintptr_t start = walk->piece & -LEAF_BYTES, page = start;
  for (struct region *region;
       (region = seek_page(the_store(), &page, walk->first & -LEAF_BYTES,
                           walk->last, walk->downwards));
       page += walk->downwards ? -LEAF_BYTES : LEAF_BYTES) {
    walk->leaves[0] = leaf_at(link_in(region, page));
    walk->leaves[1] = leaf_at(link_in(region, page + WORD));
    if (!walk->leaves[0] && !walk->leaves[1])
      continue;
    walk->page = page;
    if (page != start)
      walk->piece = page + (walk->downwards ? LEAF_BYTES - PIECE_BYTES : 0);
    return true;
  }
  return false;
}

// The entry is found only when it is asked for, with entry_at.
typedef void slot_visitor(uintptr_t slot, struct leaf *, size_t index,
                          void *argument);

// A word of eight indexes, with the top bit of each.
#define INDEX_TOPS UINT64_C(0x8080808080808080)

// That bit for each of `count` places, up to eight, that has an entry.
INLINED uint64_t used_places(const struct leaf *leaf, size_t place,
                             size_t count) {
  const uint64_t tops = INDEX_TOPS;
  uint64_t bytes = *(const volatile any_word *)&leaf->indexes[place];
  uint64_t always = entries_in(leaf) == LEAF_PLACES ? tops : 0;
  uint64_t wanted = (UINT64_C(1) << count * 4 << count * 4) - 1;
  return (((bytes & ~tops) + ~tops) | bytes | always) & tops & wanted;
}

// `word` has the leaf's parity.
INLINED void visit_leaf(struct leaf *leaf, uintptr_t word, size_t count,
                        bool unrolls, slot_visitor *visit, void *argument) {
  enum { STRIDE = 2 * WORD };
  const volatile uint8_t *indexes = (void *)&leaf->indexes[place_of(word)];
  for (size_t at = 0; at < count; at += WORD) {
    uint64_t used = used_places(leaf, place_of(word) + at,
                                count - at < WORD ? count - at : WORD);
    if (unrolls && used == INDEX_TOPS) {
#pragma unroll
      for (size_t i = at; i < at + WORD; ++i)
        visit(word + i * STRIDE, leaf, indexes[i], argument);
      continue;
    }
    for (; used; used &= used - 1) {
      size_t i = at + (unsigned)__builtin_ctzll(used) / 8;
      visit(word + i * STRIDE, leaf, indexes[i], argument);
    }
  }
}

// Where a pointer may start inside a word, only its entry tells.
INLINED void visit_unaligned(const struct walk *walk, struct leaf *leaf,
                             uintptr_t word, uintptr_t last,
                             slot_visitor *visit, void *argument) {
  for (; word <= last; word += 2 * (uintptr_t)WORD) {
    size_t index = leaf->indexes[place_of(word)];
    if (!index && entries_in(leaf) != LEAF_PLACES)
      continue;
    uintptr_t slot = word + *entry_at(leaf, index) % WORD;
    if (walk->first <= slot && slot <= walk->last)
      visit(slot, leaf, index, argument);
  }
}

// Calls `visit` for each slot of the next piece that has an entry. False if the
// walk is over. `unrolls` trades size for speed where the pointers are dense.
INLINED bool step(struct walk *walk, bool unrolls, slot_visitor *visit,
                  void *argument) {
  uintptr_t lowest = walk->first & -PIECE_BYTES;
  if (walk->piece - lowest > walk->last - lowest ||
      ((walk->piece & -LEAF_BYTES) != walk->page && !turn_page(walk)))
    return false;
  uintptr_t piece = walk->piece, end = piece + PIECE_BYTES - 1;
  uintptr_t first = piece < walk->first ? walk->first : piece;
  uintptr_t last = end < walk->last ? end : walk->last;
  walk->piece += walk->downwards ? -PIECE_BYTES : PIECE_BYTES;
#pragma nounroll
  for (uintptr_t half = 0; half < 2; ++half) {
    struct leaf *leaf = walk->leaves[half];
    if (!leaf)
      continue;
    bool is_aligned = !leaf->has_unaligned;
    uintptr_t word = (first + (is_aligned ? WORD - 1 : 0)) & -WORD;
    word += (word / WORD + half) % 2 * WORD;
    if (word > last)
      continue;
    if (is_aligned)
      visit_leaf(leaf, word, (last - word) / WORD / 2 + 1, unrolls, visit,
                 argument);
    else
      visit_unaligned(walk, leaf, word, last, visit, argument);
  }
  return true;
}

INLINED void walk_up(uintptr_t start, size_t size, slot_visitor *visit,
                     void *argument) {
  if (!can_hold_pointer(start, size))
    return;
  for (struct walk walk = start_walk(start, size, false);
       step(&walk, false, visit, argument);)
    ;
}

#endif
