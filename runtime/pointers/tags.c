#include "pointers/tags.h"

#include "pointers/foreign.h"

enum { FIRST_LEVEL_BITS = 10, LEVEL_GROWTH_BITS = 2, PROBES = 8 };

unsigned __hauberk_find_label(uint64_t value, uintptr_t slot) {
  return label_in(read_entry(POINTER_PLANE, slot), value, slot);
}

unsigned __hauberk_label_for(uint64_t value, unsigned label) {
  bool can_be_called = LABEL_KIND(label) == POINTER_FUNCTION ||
                       LABEL_KIND(label) == POINTER_MEMBER ||
                       LABEL_KIND(label) == POINTER_LOAN;
  return can_be_called && __hauberk_may_become_code(value)
             ? outside_label(label)
             : label;
}

// An invalid pointer to a member function may be passed on while it points to
// no code. If it is odd, a call would take it for an offset into the vtable.
// Where the other word has that mark, any value could be taken for one.
static bool leads_out_of_vtable(uint64_t value, unsigned label) {
  return LABEL_KIND(label) == POINTER_MEMBER && value > LAST_VTABLE_OFFSET &&
         (ADJUSTMENT_MARKS_VIRTUAL ? !__hauberk_points_to_code(value)
                                   : value % 2);
}

void __hauberk_write_tag(uint64_t value, uintptr_t slot, uint64_t site) {
  unsigned label = __hauberk_label_for(value, site & LABEL_MASK);
  bool erases = value ? !label || value == (uint64_t)INVALID_POINTER ||
                            leads_out_of_vtable(value, site & LABEL_MASK)
                      : !has_tag_for_zero(label);
  entry *place = erases ? __hauberk_find_entry(POINTER_PLANE, slot)
                        : __hauberk_make_entry(POINTER_PLANE, slot);
  if (!place)
    return;
  if (!erases)
    set_hint(hint_for(the_store(), value, SIGNED_PAGES_SHIFT),
             HINT_SIGNED_PAGE);
  if (site & SITE_SHARED) {
    // The value that is being replaced may have come by a plain store.
    uint64_t old = *place ? *(const volatile any_word *)slot : value;
    if (old != value)
      __hauberk_add_to_history(old, slot, label_in(*place, old, slot));
    __hauberk_add_to_history(value, slot, erases ? 0 : label);
  }
  atomic_store_explicit(place, erases ? 0 : pointer_entry(value, slot, label),
                        memory_order_release);
  // Even a relaxed store of the pointer is then seen after all of this.
  atomic_thread_fence(memory_order_release);
}

// The rare cases of __hauberk_copy.
void __hauberk_copy_tag(uint64_t value, uintptr_t to, uintptr_t from) {
  unsigned label = __hauberk_find_label(value, from);
  if (label)
    __hauberk_write_tag(value, to, label);
}

static entry *table_of(entry *_Atomic *level, size_t size) {
  entry *table = *level;
  if (table)
    return table;
  entry *fresh = __hauberk_map(size * sizeof *fresh);
  if (atomic_compare_exchange_strong(level, &table, fresh))
    return fresh;
  __hauberk_unmap((void *)fresh, size * sizeof *fresh);
  return table;
}

// The set is a row of ever larger hash tables. A tag goes to the first that has
// room near its place. The place does not depend on the key.
static bool search(uint64_t value, uint64_t bound, bool add) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t hash = (value * golden_ratio ^ bound) * golden_ratio;
  hash = (hash ^ hash >> 32) * golden_ratio;
  // Spares most of the other entries a run of the MAC.
  uint64_t print = hash >> (64 - ENTRY_MAC_SHIFT) | 1;

  entry *_Atomic *levels = the_store()->facts;
  for (int level = 0; level < FACT_LEVELS && (add || levels[level]); ++level) {
    size_t size = 1UL << (FIRST_LEVEL_BITS + level * LEVEL_GROWTH_BITS);
    entry *table = table_of(&levels[level], size);
    for (size_t probe = 0; probe < PROBES; ++probe) {
      entry *place = &table[((hash >> WORD) + probe) % size];
      uint64_t found = *place;
      if (!found &&
          (!add || atomic_compare_exchange_strong(
                       place, &found, make_entry(value, bound, print))))
        return add;
      if (found % (1 << ENTRY_MAC_SHIFT) == print &&
          entry_fits(found, value, bound))
        return true;
    }
  }
  return false;
}

void __hauberk_remember(uint64_t value, uint64_t bound) {
  search(value, bound, true);
}

bool __hauberk_recall(uint64_t value, uint64_t bound) {
  return search(value, bound, false);
}
