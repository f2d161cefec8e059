// What the seal of a signal's frame covers on x86-64 (guards/returning.h).
#ifndef HAUBERK_GUARDS_SNAPSHOT_H
#define HAUBERK_GUARDS_SNAPSHOT_H

#include "abi/window.h"
#include "guards/guard.h"
#include "pointers/store.h"
#include "system.h"

#include <ucontext.h>

enum {
  VECTORS = 16,
  LONGEST_INSTRUCTION = 15,
  SNAPSHOT_PC = REG_RIP,
  SNAPSHOT_SP = REG_RSP,
  SNAPSHOT_OLDER = REG_R14,
  SNAPSHOT_NEWEST = REG_R15,
};

#define HOLDERS                                                                \
  (1 << REG_R11 | 1 << REG_R10 | 1 << REG_R9 | 1 << REG_R8 | 1 << REG_RDI |    \
   1 << REG_RSI | 1 << REG_RDX | 1 << REG_RCX | 1 << REG_RAX)

struct __attribute__((aligned(16))) snapshot {
  uint64_t registers[REG_CSGSFS + 1];
  uint64_t vectors[VECTORS]; // their low words
  uint64_t layout[3];
  uint64_t keys;
  uint64_t stack, stack_flags, stack_size;
  uint64_t frame, route;
};
#define UNCHANGING_SIZE offsetof(struct snapshot, stack)

static inline uintptr_t address_in_holder(uint64_t word) { return word; }

static inline uintptr_t address_in_entry(uint64_t word) {
  return word >> ENTRY_DISTANCE_BITS;
}

// Code that cannot be read may be a call.
static inline bool may_follow_call(uintptr_t address) {
  enum { DIRECT = 0xe8, DIRECT_SIZE = 5, INDIRECT = 0xff };
  enum { MODRM_OPERATION = 0x38, MODRM_CALL = 0x10, LONGEST_INDIRECT = 7 };
  const uint8_t *end = (const uint8_t *)address;
  if (!is_readable(address - sizeof(any_word)))
    return true;
  for (int size = 2; size <= LONGEST_INDIRECT; ++size)
    if (end[-size] == INDIRECT &&
        (end[1 - size] & MODRM_OPERATION) == MODRM_CALL)
      return true;
  return end[-DIRECT_SIZE] == DIRECT;
}

static inline bool keeps_our_keys(const struct snapshot *before,
                                  const struct snapshot *after) {
  const struct guard_state *state = &__hauberk_guards;
  uint32_t ours = state->page_key_bits | state->stack_key_bits;
  return !ours || after->keys == UINT32_MAX ||
         (!(before->keys & ours & ~after->keys) &&
          !__builtin_memcmp(before->layout, after->layout,
                            sizeof after->layout));
}

#endif
