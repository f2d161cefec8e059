// The earlier values of *shared* slots: those that are volatile or atomic.
//
// A value and its tag cannot change at once. So a thread that has just loaded
// such a slot may find another value's tag there, and needs other proof.
//
// The set of facts has each value that any shared slot of a type has held. To
// tell one slot's values from another's in constant space, each slot also has a
// Bloom filter: a few entries whose low bits are a set, under a MAC. A value
// sets one bit in each. The key chooses which, anew for each slot.

#include "pointers/tags.h"

enum {
  CHOICE_LABEL = MAKE_LABEL(POINTER_FACT, 1),
  FILTER_LABEL = MAKE_LABEL(POINTER_FACT, 2),
  FILTER_BITS = ENTRY_MAC_SHIFT,
  CHOICE_BITS = MAC_BITS / HISTORY_WORDS,
};

static uint64_t choices_for(uint64_t value, uintptr_t slot, uint64_t label) {
  return __hauberk_cpu_tag(value ^ label << ADDRESS_BITS,
                           binding(slot, CHOICE_LABEL)) >>
         (64 - MAC_BITS);
}

static uint64_t chosen_bit(uint64_t choices, int part) {
  uint64_t choice = (choices >> part * CHOICE_BITS) % (1 << CHOICE_BITS);
  return UINT64_C(1) << (choice * FILTER_BITS >> CHOICE_BITS);
}

static uint64_t message_of(uint64_t bits, uint64_t part) {
  return part << FILTER_BITS | bits;
}

// None if the entry has been tampered with.
static uint64_t bits_in(uint64_t entry, uintptr_t word, int part) {
  uint64_t bits = entry % (1 << FILTER_BITS);
  return bits && entry_fits(entry, message_of(bits, part),
                            binding(word, FILTER_LABEL))
             ? bits
             : 0;
}

void __hauberk_add_to_history(uint64_t value, uintptr_t slot, unsigned label) {
  if (!label)
    return;
  __hauberk_remember(value, fact(FACT_SHARED, label));
  uint64_t choices = choices_for(value, slot, label);
  uintptr_t word = slot & -WORD;
  for (int part = 0; part < HISTORY_WORDS; ++part) {
    entry *place = __hauberk_make_entry(FIRST_HISTORY_PLANE + part, word);
    uint64_t bit = chosen_bit(choices, part);
    for (uint64_t old = *place; !(old & bit);) {
      uint64_t bits = bits_in(old, word, part) | bit;
      if (atomic_compare_exchange_strong(place, &old,
                                         make_entry(message_of(bits, part),
                                                    binding(word, FILTER_LABEL),
                                                    bits)))
        break;
    }
  }
}

bool __hauberk_is_in_history(uint64_t value, uintptr_t slot, unsigned label) {
  if (!__hauberk_recall(value, fact(FACT_SHARED, label)))
    return false;
  uint64_t choices = choices_for(value, slot, label);
  uintptr_t word = slot & -WORD;
  for (int part = 0; part < HISTORY_WORDS; ++part)
    if (!(bits_in(read_entry(FIRST_HISTORY_PLANE + part, word), word, part) &
          chosen_bit(choices, part)))
      return false;
  return true;
}
