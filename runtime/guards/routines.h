// Tells whether a signal has interrupted a routine of the key page.
#ifndef HAUBERK_GUARDS_ROUTINES_H
#define HAUBERK_GUARDS_ROUTINES_H

#include "pointers/store.h"
#include "system.h"

// Each mapping of the key page is followed by the round keys. The loader's list
// of modules would not do: it is writable, and lacks one that is being loaded.
static inline bool is_in_key_page(uintptr_t address) {
  uintptr_t keys = (address & -SMALLEST_PAGE_SIZE) + KEY_PAGE_SIZE;
  if (address % SMALLEST_PAGE_SIZE >= TEMPLATE_SIZE || !is_readable(keys))
    return false;
  for (size_t at = 0; at < ROUND_KEYS_SIZE; at += sizeof(any_word))
    if (*(const any_word *)(keys + at) !=
        *(const any_word *)(__hauberk_round_keys + at))
      return false;
  // An intruder may have written them to data that lies as far from some code.
  if (keys == (uintptr_t)__hauberk_round_keys || !overwrites(keys))
    return true;
  *(any_word *)keys = *(const any_word *)__hauberk_round_keys;
  return false;
}

#endif
