// What the general guards need to know of x86-64.
#ifndef HAUBERK_GUARDS_ARCH_GUARDS_H
#define HAUBERK_GUARDS_ARCH_GUARDS_H

#include "arch_keys.h"
#include "cpu.h"
#include "guards/guard.h"

// A flag of an action that the kernel keeps, and that means nothing here:
// SA_EXPOSE_TAGBITS.
#define SPARE_ACTION_FLAG 0x800U

static inline void find_protection_keys(struct guard_state *state) {
  uintptr_t anchor = __hauberk_cpu_anchor(__hauberk_key_page);
  if (__hauberk_key_is_execute_only(anchor) && has_protection_keys()) {
    state->page_key_bits = bits_that_hide(anchor);
    state->saved_keys_offset = saved_keys_offset();
  }
}

// No option of prctl changes the key.
static inline bool spare_our_key(int option, const uintptr_t *argument) {
  (void)option, (void)argument;
  return true;
}

#endif
