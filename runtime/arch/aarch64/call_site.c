// Reads from the code around a call whether the frame is as its shape says.

#include "abi/unwinding.h"
#include "cpu.h"
#include "instructions.h"
#include "unwinder.h"

#pragma GCC visibility push(hidden)
extern const uint8_t __hauberk_preserving_start[], __hauberk_preserving_end[],
    __hauberk_recover_return[], __hauberk_recover_frame[];
#pragma GCC visibility pop

static uint32_t instruction_at(const uint8_t *place) {
  return *(const uint32_t *)place;
}

static bool is_within(uintptr_t address, const uint8_t *start,
                      const uint8_t *end) {
  return (uintptr_t)start <= address && address < (uintptr_t)end;
}

// These are called with or without a tag. Only a signal unwinds through them.
static bool calls_step(const uint8_t *next) {
  const uint8_t *place = next - INSTRUCTION_SIZE;
  uintptr_t target = target_of_bl(instruction_at(place), (uintptr_t)place);
  return is_bl(instruction_at(place)) &&
         (is_within(target, __hauberk_key_page,
                    __hauberk_key_page + ROUTINE_DRAW_SHIFT + 1) ||
          is_within(target, __hauberk_preserving_start,
                    __hauberk_preserving_end) ||
          target == (uintptr_t)__hauberk_recover_return ||
          target == (uintptr_t)__hauberk_recover_frame);
}

// A frame that was interrupted right after a call is as it was during it.
bool __hauberk_may_be_in_call(const struct unwound_frame *frame) {
  uint32_t last = instruction_at(frame->next - INSTRUCTION_SIZE);
  return is_bl(last) || is_blr(last);
}

// Arguments are never pushed.
int32_t __hauberk_pushed_by_call(const uint8_t *next) {
  return calls_step(next) || instruction_at(next) == NOTE_UNCHECKED
             ? CALL_UNCHECKED
             : 0;
}
