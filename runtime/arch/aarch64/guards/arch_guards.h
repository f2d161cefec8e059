// What the general guards need to know of arm64.
#ifndef HAUBERK_GUARDS_ARCH_GUARDS_H
#define HAUBERK_GUARDS_ARCH_GUARDS_H

#include "guards/guard.h"

#include <sys/prctl.h>

// The guards use no protection keys here. So there are no signal stacks, and no
// flag of an action is changed or needs a mark.
#define SPARE_ACTION_FLAG 0U

static inline void find_protection_keys(struct guard_state *state) {
  (void)state;
}

// A new key for `pacga` would spoil every tag, so this takes it out of a call
// of prctl. Returns whether that has anything left to do.
static inline bool spare_our_key(int option, uintptr_t *argument) {
  const uintptr_t all_others =
      PR_PAC_APIAKEY | PR_PAC_APIBKEY | PR_PAC_APDAKEY | PR_PAC_APDBKEY;
  if (option != PR_PAC_RESET_KEYS)
    return true;
  *argument = *argument ? *argument & ~PR_PAC_APGAKEY : all_others;
  return *argument;
}

#endif
