// What the seal of a signal's frame covers on arm64 (guards/returning.h).
#ifndef HAUBERK_GUARDS_SNAPSHOT_H
#define HAUBERK_GUARDS_SNAPSHOT_H

#include "instructions.h"
#include "system.h"

enum {
  VECTOR_REGISTERS = 32,
  // Each has a second copy among the SVE registers. Linux loads the first, and
  // QEMU the second.
  VECTORS = 2 * VECTOR_REGISTERS,
  LONGEST_INSTRUCTION = INSTRUCTION_SIZE,
  SNAPSHOT_OLDER = 27,
  SNAPSHOT_NEWEST = 28,
  SNAPSHOT_SP = 31,
  SNAPSHOT_PC = 32,
  SNAPSHOT_STATE = 33,
};

// x0 to x18, and x30.
#define HOLDERS (((1U << 19) - 1) | 1U << 30)

struct __attribute__((aligned(16))) snapshot {
  uint64_t registers[SNAPSHOT_STATE + 1];
  uint64_t vectors[VECTORS]; // their low words
  // The kernel's frame, and the one that the handler gets.
  uint64_t frame, shown_frame;
  uint64_t route, unused;
};
#define UNCHANGING_SIZE offsetof(struct snapshot, frame)

// Without its signature, and without the tag that a jump ignores.
static inline uintptr_t address_in_holder(uint64_t word) {
  register uint64_t address __asm__("x30") = word;
  __asm__("xpaclri" : "+r"(address));
  return untagged(address);
}

static inline uintptr_t address_in_entry(uint64_t word) {
  return address_in_holder(word);
}

// Code that cannot be read may be a call.
static inline bool may_follow_call(uintptr_t address) {
  if (address % INSTRUCTION_SIZE)
    return false;
  if (!is_readable(address - sizeof(uint64_t)))
    return true;
  uint32_t call = ((const uint32_t *)address)[-1];
  return is_bl(call) || is_blr(call) || is_authenticating_blr(call);
}

// The guards use no protection keys here.
static inline bool keeps_our_keys(const struct snapshot *before,
                                  const struct snapshot *after) {
  (void)before, (void)after;
  return true;
}

#endif
