// Reads from the code around a call whether the frame is as its shape says.

#include "abi/unwinding.h"
#include "cpu.h"
#include "unwinder.h"

#pragma GCC visibility push(hidden)
extern const uint8_t __hauberk_preserving_start[], __hauberk_preserving_end[],
    __hauberk_recover_return[], __hauberk_recover_frame[];
#pragma GCC visibility pop

// A note is `nopl N(%rdi)`, which no assembler uses as padding.
enum {
  OPCODE_CALL = 0xe8,
  OPCODE_ESCAPE = 0x0f,
  OPCODE_NOP = 0x1f,
  MODRM_RDI_SHORT = 0x47,
  MODRM_RDI_LONG = 0x87,
};

struct __attribute__((packed)) direct_call {
  uint8_t opcode;
  int32_t distance;
};

struct __attribute__((packed)) note {
  uint8_t escape, opcode, modrm;
  union {
    int8_t short_value;
    int32_t long_value;
  };
};

static bool is_within(uintptr_t address, const uint8_t *start,
                      const uint8_t *end) {
  return (uintptr_t)start <= address && address < (uintptr_t)end;
}

// These are called with or without a tag. Only a signal unwinds through them.
static bool calls_step(const uint8_t *next) {
  const struct direct_call *call = (const struct direct_call *)next - 1;
  uintptr_t target = (uintptr_t)next + call->distance;
  return call->opcode == OPCODE_CALL &&
         (is_within(target, __hauberk_key_page,
                    __hauberk_key_page + KEY_PAGE_SIZE) ||
          is_within(target, __hauberk_preserving_start,
                    __hauberk_preserving_end) ||
          target == (uintptr_t)__hauberk_recover_return ||
          target == (uintptr_t)__hauberk_recover_frame);
}

bool __hauberk_may_be_in_call(const struct unwound_frame *frame) {
  return ((const uint8_t **)frame->stack_pointer)[-1] == frame->next;
}

int32_t __hauberk_pushed_by_call(const uint8_t *next) {
  if (calls_step(next))
    return CALL_UNCHECKED;
  // Byte by byte: what follows the instruction may not be readable.
  const volatile struct note *note = (const volatile struct note *)next;
  if (note->escape != OPCODE_ESCAPE || note->opcode != OPCODE_NOP)
    return 0;
  if (note->modrm == MODRM_RDI_SHORT)
    return note->short_value;
  return note->modrm == MODRM_RDI_LONG ? note->long_value : 0;
}
