// Checks a frame that an exception or a thread's cancellation is about to
// leave.
//
// The unwinder runs a frame's personality routine before it reads that frame's
// return address. It does so in each phase and after each cleanup, so whatever
// a destructor has done to the frames that remain is seen too.

#include "abi/unwinding.h"
#include "layout.h"
#include "unwinder.h"
#include "violation.h"

static uintptr_t word_at(uintptr_t address) {
  return *(const uintptr_t *)address;
}

// Whether the window's newest entry is that of this frame. `base` is its frame
// pointer if entries cover that, or 0. As in a pop, any word may be one: a
// fiber's first function often has 0 or a poison for its return address.
static bool has_entry(uintptr_t newest, uintptr_t slot, uintptr_t base) {
  if (!base)
    return word_at(slot) == newest;
  return (intptr_t)word_at(slot) == (intptr_t)newest >> ENTRY_DISTANCE_BITS &&
         word_at(base) - base == newest % (1 << ENTRY_DISTANCE_BITS);
}

static bool is_sound(const struct frame_shape *shape,
                     const struct unwound_frame *frame) {
  // A callee may have saved the frame pointer unchecked.
  if (shape->flags & SHAPE_FIXED &&
      frame->frame_pointer != frame->stack_pointer + shape->depth)
    return false;
  bool framed = shape->flags & SHAPE_FRAME_POINTER;
  uintptr_t base = framed ? frame->frame_pointer : frame->stack_pointer;
  uintptr_t slot = base + shape->slot, area = base + shape->area;
  bool has_window = !(shape->flags & SHAPE_NO_WINDOW);
  uintptr_t newest = has_window ? frame->newest : 0;
  uintptr_t covered = framed && COVERS_FRAME_POINTER ? base : 0;
  // The unwinder will take the caller's window from the area.
  if (has_window && has_entry(newest, slot, covered))
    return word_at(area + AREA_NEWEST) == frame->older &&
           !word_at(area + AREA_OLDER);
  return __hauberk_cpu_would_fill(slot, area, newest, covered);
}

void __hauberk_check_unwinding(const struct frame_shape *shape,
                               struct _Unwind_Context *context,
                               uintptr_t unwinder) {
  struct unwound_frame frame;
  if (!(shape->flags & SHAPE_COMMITTED) ||
      !__hauberk_read_frame(context, unwinder, &frame))
    return;
  int32_t pushed = __hauberk_pushed_by_call(frame.next);
  if (pushed == CALL_UNCHECKED)
    return;
  frame.stack_pointer += pushed;
  if (is_sound(shape, &frame))
    return;
  int violation =
      shape->flags & SHAPE_FRAME_POINTER ? VIOLATION_FRAME : VIOLATION_RETURN;
  if (!(shape->flags & SHAPE_RECOVER))
    __hauberk_fail(violation, (uintptr_t)frame.next);
  __hauberk_recover(violation, (uintptr_t)frame.next);
}
