#include "pointers/tags.h"

enum { FIRST_LEVEL_BITS = 10, LEVEL_GROWTH_BITS = 2, PROBES = 8 };

static _Atomic uint8_t *page_flag(uint64_t value) {
  return &__hauberk_store()
              ->hints.signed_pages[(value >> SIGNED_PAGES_SHIFT) % HINTS_SIZE];
}

unsigned __hauberk_label_in(uint64_t entry, uint64_t value, uintptr_t slot) {
  unsigned label = entry >> ENTRY_LABEL_SHIFT & LABEL_MASK;
  return entry && *page_flag(value) &&
                 entry_fits(entry, value, binding(slot, label))
             ? label
             : 0;
}

unsigned __hauberk_find_label(uint64_t value, uintptr_t slot) {
  return __hauberk_label_in(__hauberk_read_entry(POINTER_PLANE, slot), value,
                            slot);
}

void __hauberk_write_tag(uint64_t value, uintptr_t slot, uint64_t site) {
  uint64_t label = site & LABEL_MASK, entry = 0;
  if (value ? label : LABEL_KIND(label) == POINTER_ADJUSTMENT) {
    if (!*page_flag(value))
      *page_flag(value) = 1;
    // A value and its tag cannot change at once. So whoever has just loaded
    // either value of a shared slot must find its tag somewhere else.
    if (site & SITE_SHARED)
      __hauberk_remember(value, binding(slot, label));
    entry = make_entry(value, binding(slot, label),
                       label << ENTRY_LABEL_SHIFT | slot % WORD);
  }
  __hauberk_write_entry(POINTER_PLANE, slot, entry);
}

// The set is a row of ever larger hash tables. A tag goes to the first that has
// room near its place. The place does not depend on the key.
static bool search(uint64_t value, uint64_t bound, bool add) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t hash = (value * golden_ratio ^ bound) * golden_ratio;
  hash = (hash ^ hash >> 32) * golden_ratio;
  // Spares most of the other entries a run of the MAC.
  uint64_t print = hash >> (64 - ENTRY_MAC_SHIFT) | 1;

  lazy_pointer *levels = __hauberk_store()->facts;
  for (int level = 0; level < FACT_LEVELS && (add || levels[level]); ++level) {
    size_t size = 1UL << (FIRST_LEVEL_BITS + level * LEVEL_GROWTH_BITS);
    entry *table = map_once(&levels[level], size * sizeof *table);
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
