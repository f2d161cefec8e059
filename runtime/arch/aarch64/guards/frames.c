// Makes a signal's frame fit to be seen. All signals are blocked meanwhile.

#include "guards/frames.h"

#include "guards/routines.h"

#pragma GCC visibility push(hidden)
extern const char __hauberk_signal_numbered[], __hauberk_signal_blocked[],
    __hauberk_signal_run[];
void __hauberk_finish_routine(struct frame *frame);
void __hauberk_receive_signal(struct frame *frame, unsigned route,
                              struct arrival *arrival);
#pragma GCC visibility pop

_Static_assert(offsetof(struct frame, context) == FRAME_CONTEXT &&
                   offsetof(struct frame, context.uc_mcontext.regs) ==
                       FRAME_REGISTER(0) &&
                   offsetof(struct frame, context.uc_mcontext.__reserved) ==
                       FRAME_RECORDS &&
                   sizeof(struct frame) == FRAME_SIZE &&
                   FPSIMD_MAGIC == VECTORS_MAGIC &&
                   sizeof(struct arrival) == ARRIVAL_SIZE,
               "the assembly must find the fields");

// The registers of signal_entry.S.
enum {
  SIGNAL = 0,
  COLUMN = 3,
  SEAL = 19,
  HANDLER = 20,
  ROUTE = 21,
  SHOWN_FRAME = 22,
  FRAME_POINTER = 29,
  RETURN_ADDRESS = 30,
};

// Those in which a routine may have key material.
enum { FIRST_SECRET = 9, LAST_SECRET = 17, FIRST_SECRET_VECTOR = 30 };

// In the processor's state: the kind of landing pad that a branch is to find.
enum { BRANCH_TYPE = 3 << 10 };

// A routine wipes those vector registers, or does not use them.
static void wipe_secret_vectors(struct frame *frame) {
  struct fpsimd_context *vectors = record_of(frame, FPSIMD_MAGIC);
  struct scalable scalable = scalable_in(frame);
  for (size_t i = FIRST_SECRET_VECTOR; i < SVE_NUM_ZREGS; ++i) {
    vectors->vregs[i] = 0;
    if (scalable.start)
      wipe(scalable.start + i * scalable.size_of_each, scalable.size_of_each);
  }
}

// A page that a module has yet to replace holds no key, and may allow an
// indirect call only to a landing pad.
static void finish_routine(struct frame *frame) {
  mcontext_t *machine = &frame->context.uc_mcontext;
  uintptr_t page = machine->pc & -SMALLEST_PAGE_SIZE;
  if (!is_in_key_page(machine->pc) ||
      !__hauberk_cpu_anchor((const uint8_t *)page))
    return;
  // This routine holds no key, and changes none of its caller's vectors.
  if (machine->pc - page - ROUTINE_ANCHOR <
      ROUTINE_MAC_POINTER - ROUTINE_ANCHOR)
    return;
  __hauberk_finish_routine(frame);
  wipe_secret_vectors(frame);
  machine->pc = page + ROUTINE_FINISHED;
}

// The test with which __hauberk_signal_entered starts.
static bool is_from_kernel(const mcontext_t *machine) {
  const mcontext_t *earlier =
      &((const struct frame *)machine->sp)->context.uc_mcontext;
  const uint64_t *link = (const uint64_t *)machine->regs[FRAME_POINTER];
  return (uintptr_t)link - machine->sp - FRAME_SIZE < LARGEST_FRAME &&
         ((const record *)earlier->__reserved)->magic == FPSIMD_MAGIC &&
         link[0] == earlier->regs[FRAME_POINTER] &&
         link[1] == earlier->regs[RETURN_ADDRESS];
}

// The route of an earlier signal whose guard this one has interrupted before
// it could block signals, or 0.
static unsigned interrupted_signal(const mcontext_t *machine) {
  uintptr_t next = machine->pc;
  if (next < (uintptr_t)__hauberk_signal_entry ||
      next >= (uintptr_t)__hauberk_signal_blocked)
    return 0;
  if (next >= (uintptr_t)__hauberk_signal_numbered)
    return machine->regs[ROUTE];
  uintptr_t column = column_at(next) < ENTRY_POINTS
                         ? column_at(next)
                         : machine->regs[COLUMN] >> ROUTE_COLUMN_SHIFT;
  return is_from_kernel(machine) ? route_of((int)machine->regs[SIGNAL], column)
                                 : 0;
}

// Receives the earlier signal, and has this one return to its handler.
static void take_over(struct frame *frame, unsigned route) {
  mcontext_t *machine = &frame->context.uc_mcontext;
  // The kernel leaves these as they were at the earlier signal.
  for (int i = FIRST_SECRET; i <= LAST_SECRET; ++i)
    machine->regs[i] = 0;
  wipe_secret_vectors(frame);
  struct arrival earlier;
  __hauberk_receive_signal((struct frame *)machine->sp, route, &earlier);
  machine->pc = (uintptr_t)__hauberk_signal_run;
  machine->pstate &= ~BRANCH_TYPE;
  machine->regs[SEAL] = earlier.seal;
  machine->regs[HANDLER] = earlier.handler;
  machine->regs[ROUTE] = route;
  machine->regs[SHOWN_FRAME] = (uintptr_t)earlier.frame;
}

void __hauberk_receive_signal(struct frame *frame, unsigned route,
                              struct arrival *arrival) {
  const mcontext_t *machine = &frame->context.uc_mcontext;
  unsigned earlier = interrupted_signal(machine);
  if (earlier)
    take_over(frame, earlier);
  else
    finish_routine(frame);
  arrival->handler = __hauberk_handler_of(route, machine->pc + 1);
  __hauberk_seal_frame(frame, route, arrival);
}
