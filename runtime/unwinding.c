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

static bool is_sound(const struct frame_shape *shape,
                     const struct unwound_frame *frame) {
  // A callee may have saved the frame pointer unchecked.
  if (shape->flags & SHAPE_FIXED &&
      frame->frame_pointer != frame->stack_pointer + shape->depth)
    return false;
  uintptr_t tag = __hauberk_frame_register(frame, shape->tag_base) + shape->tag;
  bool framed = shape->flags & SHAPE_FRAME_POINTER;
  uintptr_t base = framed ? frame->frame_pointer : frame->stack_pointer;
  return __hauberk_cpu_is_return_tag(*(const uint64_t *)tag, base + shape->slot,
                                     framed ? base : 0);
}

void __hauberk_check_unwinding(const struct frame_shape *shape,
                               struct _Unwind_Context *context,
                               uintptr_t unwinder) {
  struct unwound_frame frame;
  if (!(shape->flags & SHAPE_SIGNED) ||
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
