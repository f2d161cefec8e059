// Makes and checks tags. The right tag for a value that is not yet known to be
// valid must never reach memory, so checks compare inside __hauberk_cpu_is_tag.
#ifndef HAUBERK_POINTERS_TAGS_H
#define HAUBERK_POINTERS_TAGS_H

#include "cpu.h"
#include "pointers/store.h"
#include "system.h"

#pragma GCC visibility push(hidden)

// The second word of a MAC's input. `slot` has at most ADDRESS_BITS, and
// any bits that the processor ignores.
static inline uint64_t binding(uintptr_t slot, uint64_t label) {
  return untagged(slot) | (label & LABEL_MASK) << ADDRESS_BITS;
}

// Whether 0 is more than a null pointer, and so needs a tag.
static inline bool has_tag_for_zero(uint64_t label) {
  return LABEL_KIND(label) == POINTER_ADJUSTMENT ||
         (ADJUSTMENT_MARKS_VIRTUAL && LABEL_KIND(label) == POINTER_MEMBER);
}

static inline bool entry_fits(uint64_t entry, uint64_t value, uint64_t bound) {
  return __hauberk_cpu_is_tag(entry, value, bound);
}

static inline uint64_t make_entry(uint64_t value, uint64_t bound,
                                  uint64_t low_bits) {
  return __hauberk_cpu_tag(value, bound) >> ENTRY_MAC_SHIFT << ENTRY_MAC_SHIFT |
         low_bits;
}

static inline uint64_t pointer_entry(uint64_t value, uintptr_t slot,
                                     uint64_t label) {
  return make_entry(value, binding(slot, label),
                    label << ENTRY_LABEL_SHIFT | slot % WORD);
}

static inline bool may_be_signed(struct store *store, uint64_t value) {
  return *hint_for(store, value, SIGNED_PAGES_SHIFT) & HINT_SIGNED_PAGE;
}

// The label under which an entry is this slot's tag for this value, or 0.
static inline unsigned label_in(uint64_t entry, uint64_t value,
                                uintptr_t slot) {
  unsigned label = entry >> ENTRY_LABEL_SHIFT & LABEL_MASK;
  return entry && may_be_signed(the_store(), value) &&
                 entry_fits(entry, value, binding(slot, label))
             ? label
             : 0;
}
unsigned __hauberk_find_label(uint64_t value, uintptr_t slot);

// An invalid pointer may be passed on while it points to no code, and its
// receiver signs it. A library may be loaded there later. So such a value is
// signed under another label, which counts only while the value stays outside.
static inline unsigned outside_label(unsigned label) {
  enum { NO_LOAN = 4 };
  return MAKE_LABEL(POINTER_OUTSIDE, (label & LABEL_TYPE_MASK) | NO_LOAN);
}
// The label under which this value is signed now.
unsigned __hauberk_label_for(uint64_t value, unsigned label);

// With label 0, or a null or invalid pointer, it erases the slot's tag.
void __hauberk_write_tag(uint64_t value, uintptr_t slot, uint64_t site);

// Signed data has its tags apart from those of pointers (data.c).
bool __hauberk_is_valid_data(uint64_t value, uintptr_t slot, unsigned label);

// What can be known of a value wherever it is.
enum fact {
  FACT_LENT = 1, // the program gave it away; the detail is a label
  FACT_TARGET,   // a function whose address is taken; the detail is its label
  FACT_CODE,     // it has been seen in a module's code
  FACT_FOREIGN_CODE,
  FACT_SHARED,  // a shared slot has held it; the detail is its label
  FACT_HANDLER, // the detail is the number of its signal
  FACT_SLAB,
  FACT_EXPORTED,         // the detail is a fingerprint of its module
  FACT_LISTED,           // the same, once all exports of that module are noted
  FACT_OPEN,             // the value is a node
  FACT_OPEN_FOR_NOW,     // the same; the detail identifies a set of modules
  FACT_SURVEYED,         // that set, as the whole process if the value is 1
  FACT_WITHOUT_POINTERS, // the code before this address was built so
};

static inline uint64_t fact(enum fact fact, uint32_t detail) {
  return binding((uint64_t)fact << 32 | detail, MAKE_LABEL(POINTER_FACT, 0));
}

// A set of tags that only grows. It takes facts, and bindings to slots.
void __hauberk_remember(uint64_t value, uint64_t bound);
bool __hauberk_recall(uint64_t value, uint64_t bound);

// The earlier values of volatile and atomic slots (history.c).
// With label 0, does nothing.
void __hauberk_add_to_history(uint64_t value, uintptr_t slot, unsigned label);
bool __hauberk_is_in_history(uint64_t value, uintptr_t slot, unsigned label);

#pragma GCC visibility pop

#endif
