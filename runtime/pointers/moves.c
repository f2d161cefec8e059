// The pointers are taken in groups. All entries of a group are read before any
// is written, and the groups follow each other as memmove's bytes do, so the
// ranges may overlap.
//
// A group is a piece of the walk, or in a long copy with many pointers a
// *batch*, whose tags are made several at a time. Only that needs much stack.
// A short copy needs no walk, and takes its pointers one by one.

#include "pointers/moves.h"

#include "pointers/tags.h"
#include "pointers/walk.h"

struct move {
  struct walk walk;
  // From a slot to its new address, and to where its value is now.
  uintptr_t distance, to_value;
};

// The leaf that was written last, and its slots' address less their place.
struct writer {
  struct leaf *leaf;
  uintptr_t address;
};

INLINED void put(struct writer *writer, uintptr_t slot, uint64_t fresh) {
  uintptr_t address = slot & ~(uintptr_t)(LEAF_BYTES - 2 * WORD);
  if (!fresh)
    return;
  if (__builtin_expect(address != writer->address || !writer->leaf, false))
    *writer =
        (struct writer){__hauberk_make_leaf(POINTER_PLANE, slot), address};
  atomic_store_explicit(make_entry_in(writer->leaf, slot), fresh,
                        memory_order_release);
}

// The entry for the new address, or 0 if the old one is not valid.
static uint64_t retag(const struct move *move, uintptr_t slot, uint64_t old) {
  uint64_t value = *(const volatile any_word *)(slot + move->to_value);
  unsigned label = label_in(old, value, slot);
  return label ? pointer_entry(value, slot + move->distance, label) : 0;
}

struct group {
  struct store *store;
  uintptr_t to_value;
  size_t count;
  uint64_t *slots, *entries;
  uint64_t *values; // null if they are not wanted
};

INLINED void add_to_group(uintptr_t slot, struct leaf *leaf, size_t index,
                          void *argument) {
  struct group *group = argument;
  uint64_t value = *(const volatile any_word *)(slot + group->to_value);
  // The hint passes over a stale tag's word, unless that too points to code.
  if (!may_be_signed(group->store, value))
    return;
  size_t at = group->count++;
  if (group->values)
    group->values[at] = value;
  group->slots[at] = slot;
  group->entries[at] = *entry_at(leaf, index);
}

// Stops early, with true, once it has met more pointers than `limit`.
static __attribute__((noinline)) bool move_pieces(struct move *move,
                                                  size_t limit) {
  uint64_t slots[PIECE_WORDS], entries[PIECE_WORDS];
  struct group piece = {the_store(), move->to_value, 0, slots, entries, NULL};
  struct writer writer = {NULL, 0};
  for (size_t met = 0; met <= limit; met += piece.count) {
    piece.count = 0;
    if (!step(&move->walk, true, add_to_group, &piece))
      return false;
    for (size_t i = 0; i < piece.count; ++i)
      put(&writer, slots[i] + move->distance,
          retag(move, slots[i], entries[i]));
  }
  return true;
}

#ifdef BATCH_ROOM
enum {
  LONG_COPY = 8 << 10,
  // Once a copy has so many pointers, saving the vector registers pays.
  MANY = BATCH_ROOM - PIECE_WORDS,
};

static __attribute__((noinline)) size_t gather(struct move *move,
                                               struct batch *batch) {
  struct group so_far = {the_store(),  move->to_value, 0,
                         batch->slots, batch->entries, batch->values};
  while (so_far.count <= MANY && step(&move->walk, true, add_to_group, &so_far))
    ;
  return so_far.count;
}

static bool move_batches(uintptr_t argument) {
  struct move *move = (struct move *)argument;
  const uintptr_t distance = move->distance;
  struct writer writer = {NULL, 0};
  struct batch batch;
  for (size_t count = 0; (count = gather(move, &batch));) {
    if (!__hauberk_cpu_retag(&batch, count, distance))
      for (size_t i = 0; i < count; ++i)
        batch.values[i] = retag(move, batch.slots[i], batch.entries[i]);
    for (size_t i = 0; i < count; ++i)
      put(&writer, batch.slots[i] + distance, batch.values[i]);
  }
  return true;
}

static void move_all(struct move *move, size_t size) {
  bool may_batch = size >= LONG_COPY && __hauberk_state.abilities.can_retag;
  if (move_pieces(move, may_batch ? MANY : SIZE_MAX))
    __hauberk_cpu_with_vectors(move_batches, (uintptr_t)move);
}

// No slot can be at these addresses, so the tags are of no use to anyone.
static bool retags_rightly(uintptr_t unused) {
  enum { LABEL = MAKE_LABEL(POINTER_FUNCTION, 1) };
  (void)unused;
  struct batch batch;
  for (size_t i = 0; i < BATCH_STEP; ++i) {
    batch.values[i] = batch.slots[i] = i;
    batch.entries[i] = pointer_entry(i, i, LABEL);
  }
  bool is_right = __hauberk_cpu_retag(&batch, BATCH_STEP, WORD);
  for (size_t i = 0; i < BATCH_STEP; ++i)
    is_right &= batch.values[i] == pointer_entry(i, i + WORD, LABEL);
  return is_right;
}

// An emulator may offer the instructions, and get them wrong.
void __hauberk_try_retagging(void) {
  __hauberk_state.abilities.can_retag =
      __hauberk_cpu_has_wide_aes() &&
      __hauberk_cpu_with_vectors(retags_rightly, 0);
}
#else
static void move_all(struct move *move, size_t size) {
  (void)size;
  move_pieces(move, SIZE_MAX);
}

void __hauberk_try_retagging(void) {}
#endif

// Whether a copy from the lowest byte up would overwrite its own source.
INLINED bool overlaps(size_t size, uintptr_t to, uintptr_t from) {
  return untagged(to - from) < size;
}

static __attribute__((noinline)) void
move_by_walk(size_t size, uintptr_t to, uintptr_t from, uintptr_t values) {
  struct move move = {start_walk(from, size, overlaps(size, to, from)),
                      to - from, values - from};
  move_all(&move, size);
}

// Most copies hold no pointer, and differ in size and alignment. So a short one
// gets its answer with no branch that depends on those. Bit `8 * i + half` of
// the result stands for the aligned word `2 * i + half`.
enum { NEEDS_WALK = -1 };
INLINED uint64_t words_with_entries(uintptr_t from, size_t size) {
  static const struct leaf no_leaf;
  uintptr_t first = __builtin_align_up(from, WORD), last = from + size - WORD;
  if (size > SHORT_COPY || (from ^ last) >= LEAF_BYTES)
    return NEEDS_WALK;
  struct region *region = find_region(the_store(), POINTER_PLANE, from);
  if (!region)
    return 0;
  size_t count = (last + WORD - first) / WORD;
  uint64_t words = 0;
  for (size_t half = 0; half < 2; ++half) {
    uintptr_t word = first + half * WORD;
    intptr_t link = *link_in(region, (from & -LEAF_BYTES) | (word & WORD));
    const struct leaf *leaf = __builtin_unpredictable(link > 0)
                                  ? (const struct leaf *)link
                                  : &no_leaf;
    if (link < 0 || leaf->has_unaligned)
      return NEEDS_WALK;
    words |=
        used_places(leaf, place_of(word), (count + 1 - half) / 2) >> (7 - half);
  }
  return words;
}

INLINED void carry(size_t size, uintptr_t to, uintptr_t from,
                   uintptr_t values) {
  if (!untagged(to - from) || !can_hold_pointer(from, size))
    return;
  uint64_t words = words_with_entries(from, size);
  if (words == (uint64_t)NEEDS_WALK || (words && overlaps(size, to, from)))
    return move_by_walk(size, to, from, values);
  for (; words; words &= words - 1) {
    size_t bit = __builtin_ctzll(words);
    size_t offset = -from % WORD + (bit / 8 * 2 + bit % 8) * WORD;
    uint64_t value = *(const volatile any_word *)(values + offset);
    if (may_be_signed(the_store(), value))
      __hauberk_cpu_copy_tag(value, to + offset, from + offset);
  }
}

void __hauberk_move_tags(size_t size, uintptr_t to, uintptr_t from) {
  carry(size, to, from, from);
}

void __hauberk_follow_move(size_t size, uintptr_t to, uintptr_t from) {
  carry(size, to, from, to);
}
