// An address outside the modules' code is taken as it is. Either the program
// has made it executable, or the processor refuses to call it.

#include "pointers/foreign.h"

#include "pointers/tags.h"

enum { LOWEST_MAPPING = 4096 };

static bool can_be_mapped(uint64_t value) {
  return value >= LOWEST_MAPPING && !(value >> ADDRESS_BITS);
}

// The key's lasting mapping is in no module.
static bool is_in_anchor(uint64_t value) {
  return value - ((uintptr_t)the_store() - STORE_OFFSET) < KEY_PAGE_SIZE;
}

bool __hauberk_is_foreign_code(uint64_t value) {
  if (!can_be_mapped(value) || is_in_anchor(value))
    return false;
  if (__hauberk_recall(value, fact(FACT_FOREIGN_CODE, 0)))
    return true;
  struct module module;
  // That answer is not kept, since a library may be loaded there later.
  if (!__hauberk_find_code(value, &module))
    return true;
  if (!__hauberk_is_open_entry(&module, value))
    return false;
  __hauberk_remember(value, fact(FACT_FOREIGN_CODE, 0));
  return true;
}

// A jump ignores the same bits of an address as a load.
bool __hauberk_points_to_code(uint64_t value) {
  struct module module;
  value = untagged(value);
  return can_be_mapped(value) &&
         (is_in_anchor(value) || __hauberk_find_code(value, &module));
}

static bool is_within(uint64_t value, const struct code_range *range) {
  return value >= range->start && value < range->end;
}

bool __hauberk_may_become_code(uint64_t value) {
  value = untagged(value);
  the_store(); // the ranges are empty until the runtime starts
  if (!can_be_mapped(value) || is_within(value, &__hauberk_state.own_code) ||
      is_within(value, &__hauberk_state.program_code) ||
      __hauberk_recall(value, fact(FACT_CODE, 0)))
    return false;
  if (!__hauberk_points_to_code(value))
    return true;
  __hauberk_remember(value, fact(FACT_CODE, 0));
  return false;
}
