// Finds where a call or an entry of a linkage table leads, on arm64.
#ifndef HAUBERK_ARCH_LINKAGE_H
#define HAUBERK_ARCH_LINKAGE_H

#include "instructions.h"
#include "system.h"

// Gives up to eight bytes of code as a number.
typedef uint64_t code_reader(const void *context, uintptr_t address,
                             size_t count);

// The slot through which an entry jumps, or 0 for any other code. Compilers
// leave x17 to linkers, which all load it for that jump.
INLINED uintptr_t slot_of_entry(code_reader *read, const void *context,
                                uintptr_t code) {
  enum { X17 = 17 };
  code += read(context, code, INSTRUCTION_SIZE) == BTI_C ? INSTRUCTION_SIZE : 0;
  uint32_t first = read(context, code, INSTRUCTION_SIZE);
  if (!is_adrp(first))
    return 0;
  uint32_t second = read(context, code + INSTRUCTION_SIZE, INSTRUCTION_SIZE);
  return is_load_of_word(second) && base_of(second) == result_of(first) &&
                 result_of(second) == X17
             ? page_of_adrp(first, code) + offset_of_load(second)
             : 0;
}

// The same for the call that returns to `next`. Without a linkage table, the
// `adrp` and the `ldr` may lie well before it, and serve several calls.
INLINED uintptr_t slot_of_call(code_reader *read, const void *context,
                               uintptr_t next) {
  enum { FARTHEST = 1024 };
  uintptr_t place = next - INSTRUCTION_SIZE;
  uint32_t call = read(context, place, INSTRUCTION_SIZE), load = 0;
  if (is_bl(call))
    return slot_of_entry(read, context, target_of_bl(call, place));
  for (int i = 0; is_blr(call) && i < FARTHEST; ++i) {
    place -= INSTRUCTION_SIZE;
    uint32_t earlier = read(context, place, INSTRUCTION_SIZE);
    if (load && is_adrp(earlier) && result_of(earlier) == base_of(load))
      return page_of_adrp(earlier, place) + offset_of_load(load);
    if (!load && is_load_of_word(earlier) &&
        result_of(earlier) == base_of(call))
      load = earlier;
  }
  return 0;
}

#endif
