// Checks the context in a signal's frame when the handler returns.
//
// A handler without SA_SIGINFO has no context to edit, so nothing may change.
// One with it may change anything but our protection keys, and the return
// addresses that the interrupted code holds in registers.
//
// The seal is for one signal, handler and frame. It stays in a callee-saved
// register, so that none lies beside the context to be kept for later. Which of
// the two rules holds is not read from memory at all: each has its own call of
// the handler, and so its own return address.

#include "guards/returning.h"

#include "module.h"

// Outside the modules, nothing tells an address of code from any other number.
static bool redirects(uint64_t word_before, uint64_t word_after) {
  uintptr_t before = address_in_holder(word_before);
  uintptr_t after = address_in_holder(word_after);
  return before != after && __hauberk_is_code(after) &&
         __hauberk_is_code(before) && may_follow_call(before);
}

// For a register of the window. Other code may keep anything there.
static bool forges_entry(const struct snapshot *before,
                         const struct snapshot *after, int index) {
  uint64_t entry = after->registers[index];
  return entry != before->registers[index] &&
         (__hauberk_is_code(entry) ||
          __hauberk_is_code(address_in_entry(entry))) &&
         __hauberk_is_hardened_code(before->registers[SNAPSHOT_PC],
                                    PROTECTION_RETURNS);
}

static bool keeps_return_addresses(const struct snapshot *before,
                                   const struct snapshot *after) {
  // A handler that goes on elsewhere leaves the function that held them.
  if (after->registers[SNAPSHOT_SP] != before->registers[SNAPSHOT_SP] ||
      after->registers[SNAPSHOT_PC] - before->registers[SNAPSHOT_PC] >
          LONGEST_INSTRUCTION)
    return true;
  if (forges_entry(before, after, SNAPSHOT_OLDER) ||
      forges_entry(before, after, SNAPSHOT_NEWEST))
    return false;
  for (unsigned left = HOLDERS; left; left &= left - 1) {
    int i = __builtin_ctz(left);
    if (redirects(before->registers[i], after->registers[i]))
      return false;
  }
  for (int i = 0; i < VECTORS; ++i)
    if (redirects(before->vectors[i], after->vectors[i]))
      return false;
  return true;
}

static bool is_intact(const struct snapshot *before,
                      const struct snapshot *after, bool may_edit) {
  if (may_edit)
    return keeps_our_keys(before, after) &&
           keeps_return_addresses(before, after);
  return !__builtin_memcmp(before, after, UNCHANGING_SIZE);
}

void __hauberk_check_return(const struct snapshot *before,
                            const struct snapshot *after, uint64_t seal,
                            handler_word handler, bool may_edit) {
  if (!__hauberk_cpu_is_seal(seal, handler, before, sizeof *before) ||
      may_edit != !!(handler & HANDLER_GETS_CONTEXT) ||
      !is_intact(before, after, may_edit))
    __hauberk_guard_alarm("signal context", "signals",
                          before->registers[SNAPSHOT_PC] + 1);
}
