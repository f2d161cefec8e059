// Finds where a call or an entry of a linkage table leads, on x86-64.
#ifndef HAUBERK_ARCH_LINKAGE_H
#define HAUBERK_ARCH_LINKAGE_H

#include "system.h"

// Gives up to eight bytes of code as a number.
typedef uint64_t code_reader(const void *context, uintptr_t address,
                             size_t count);

enum { THROUGH_SLOT_SIZE = 6 };

// Where the displacement that ends at `end` leads.
INLINED uintptr_t displaced(code_reader *read, const void *context,
                            uintptr_t end) {
  return end + (int32_t)read(context, end - sizeof(int32_t), sizeof(int32_t));
}

// The slot through which an entry jumps, or 0 for any other code.
INLINED uintptr_t slot_of_entry(code_reader *read, const void *context,
                                uintptr_t code) {
  enum { ENDBR64 = 0xfa1e0ff3, BND = 0xf2, JUMP_THROUGH_SLOT = 0x25ff };
  enum { MOVE_TO_R11D = 0xbb41, MOVE_SIZE = 6 };
  code += read(context, code, 4) == ENDBR64 ? 4 : 0;
  // mold's entries pass their number in r11d.
  code += read(context, code, 2) == MOVE_TO_R11D ? MOVE_SIZE : 0;
  code += read(context, code, 1) == BND;
  return read(context, code, 2) == JUMP_THROUGH_SLOT
             ? displaced(read, context, code + THROUGH_SLOT_SIZE)
             : 0;
}

// The same for the call that returns to `next`.
INLINED uintptr_t slot_of_call(code_reader *read, const void *context,
                               uintptr_t next) {
  enum { CALL = 0xe8, CALL_SIZE = 5, CALL_THROUGH_SLOT = 0x15ff };
  if (read(context, next - CALL_SIZE, 1) == CALL)
    return slot_of_entry(read, context, displaced(read, context, next));
  return read(context, next - THROUGH_SLOT_SIZE, 2) == CALL_THROUGH_SLOT
             ? displaced(read, context, next)
             : 0;
}

#endif
