// Seals the context in a signal's frame, and has it checked when the handler
// returns (guards/returning.c).
//
// The guard of contexts keeps its words at the end of a ucontext_t. The kernel
// leaves that free unless the records overflow, as long SVE registers make them
// do. The handler then gets a copy of the frame, up to the record that points
// to the rest.

#include "guards/frames.h"

#include "guards/returning.h"
#include "pointers/store.h"

_Static_assert(sizeof(struct snapshot) == SNAPSHOT_SIZE,
               "the assembly must make room");

static void take(struct snapshot *snapshot, struct frame *frame) {
  __builtin_memcpy(snapshot->registers, (char *)frame + FRAME_REGISTER(0),
                   sizeof snapshot->registers);
  // sigreturn refuses a frame that lacks this record.
  const struct fpsimd_context *vectors = record_of(frame, FPSIMD_MAGIC);
  struct scalable scalable = scalable_in(frame);
  for (size_t i = 0; i < VECTOR_REGISTERS; ++i) {
    uint64_t low = vectors ? (uint64_t)vectors->vregs[i] : 0;
    snapshot->vectors[i] = low;
    snapshot->vectors[VECTOR_REGISTERS + i] =
        scalable.start
            ? *(const any_word *)(scalable.start + i * scalable.size_of_each)
            : low;
  }
}

static void bind(struct snapshot *snapshot, const struct frame *frame,
                 const struct frame *shown, unsigned route) {
  snapshot->frame = (uintptr_t)frame;
  snapshot->shown_frame = (uintptr_t)shown;
  snapshot->route = route;
  snapshot->unused = 0;
}

static struct snapshot *snapshot_below(struct frame *shown) {
  return (struct snapshot *)shown - 1;
}

static void copy_frame(struct frame *to, struct frame *from) {
  if (to == from)
    return;
  const record *end = inner_record(from, 0);
  __builtin_memcpy(to, from,
                   end ? (size_t)((char *)(end + 1) - (char *)from)
                       : sizeof *from);
}

void __hauberk_seal_frame(struct frame *frame, unsigned route,
                          struct arrival *arrival) {
  arrival->frame = inner_record(frame, EXTRA_MAGIC) ? frame - 1 : frame;
  struct snapshot snapshot;
  take(&snapshot, frame);
  bind(&snapshot, frame, arrival->frame, route);
  arrival->seal =
      __hauberk_cpu_seal(arrival->handler, &snapshot, sizeof snapshot);
}

void __hauberk_begin_handler(struct frame *shown, struct frame *frame,
                             handler_word handler) {
  copy_frame(shown, frame);
  take(snapshot_below(shown), frame);
  snapshot_below(shown)->frame = (uintptr_t)frame;
  if (is_linked((void *)__hauberk_open_context))
    __hauberk_open_context(&shown->context, handler);
}

// All signals are blocked. Returns the frame for sigreturn.
struct frame *__hauberk_end_handler(struct frame *shown, uint64_t seal,
                                    handler_word handler, unsigned route,
                                    bool may_edit) {
  if (is_linked((void *)__hauberk_close_context))
    __hauberk_close_context(&shown->context);
  struct snapshot before = *snapshot_below(shown), after;
  // The seal has yet to confirm this choice.
  struct frame *frame = before.frame == (uintptr_t)shown ? shown : shown + 1;
  bind(&before, frame, shown, route);
  copy_frame(frame, shown);
  take(&after, frame);
  __hauberk_check_return(&before, &after, seal, handler, may_edit);
  return frame;
}
