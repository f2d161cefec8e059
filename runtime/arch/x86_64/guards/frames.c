// Makes a signal's frame fit to be seen. All signals are blocked meanwhile.

#include "guards/frames.h"

#include "guards/routines.h"
#include "lent_sites.h"
#include "pointers/store.h"
#include "system.h"

#pragma GCC visibility push(hidden)
extern const char __hauberk_signal_numbered[], __hauberk_signal_blocked[],
    __hauberk_signal_run[], __hauberk_signal_borrows[],
    __hauberk_signal_borrowed[];
extern const uint16_t __hauberk_signal_entry_size;
void __hauberk_finish_routine(greg_t *registers, void *xmm15);
void __hauberk_receive_signal(struct frame *frame, unsigned route,
                              struct arrival *arrival);
#pragma GCC visibility pop

_Static_assert(offsetof(ucontext_t, uc_mcontext.gregs) == CONTEXT_REGISTERS &&
                   offsetof(ucontext_t, uc_sigmask) + sizeof(signal_set) ==
                       CONTEXT_SIZE &&
                   sizeof(struct arrival) <= ARRIVAL_SIZE,
               "the assembly must find the fields");

enum { RED_ZONE = 128, XSAVE_ALIGNMENT = 64, XMM15 = 15 };

// The routine for batches has the key in many registers, and its caller has
// another way. So it is made to fail, with all of them wiped.
static void abandon_batch(mcontext_t *machine) {
  struct _xstate *vectors = (struct _xstate *)machine->fpregs;
  enum { WORDS = sizeof vectors->ymmh / sizeof(any_word) };
  for (size_t i = 0; i < WORDS; ++i) {
    ((volatile any_word *)vectors->fpstate._xmm)[i] = 0;
    ((volatile any_word *)&vectors->ymmh)[i] = 0;
  }
  machine->gregs[REG_R10] = 0;
  machine->gregs[REG_R11] = 1;
}

// Starting the routine again would get nowhere under a single-stepping handler.
static void finish_routine(mcontext_t *machine) {
  greg_t *next = &machine->gregs[REG_RIP];
  if (!is_in_key_page(*next))
    return;
  if (*next % KEY_PAGE_SIZE >= ROUTINE_MAC_BATCH)
    abandon_batch(machine);
  else
    __hauberk_finish_routine(machine->gregs, &machine->fpregs->_xmm[XMM15]);
  *next = (*next & -KEY_PAGE_SIZE) + ROUTINE_FINISHED;
}

// Whether the guard is on its way to block signals at a site that libc lends.
static bool is_borrowing(const greg_t *saved) {
  uintptr_t next = saved[REG_RIP], sites = __hauberk_lent_sites;
  if (sites == NO_LENT_SITES)
    return false;
  if (next >= sites + LENT_MASK && next < sites + LENT_CALL)
    return saved[REG_RBX] != (greg_t)__hauberk_signal_run;
  return next >= (uintptr_t)__hauberk_signal_borrows &&
         next < (uintptr_t)__hauberk_signal_borrowed;
}

// The route of an earlier signal whose guard this one has interrupted before
// it could block signals, or 0.
static unsigned interrupted_signal(const greg_t *saved) {
  uintptr_t next = saved[REG_RIP];
  if (is_borrowing(saved))
    return saved[REG_R14];
  // Two ranges: `hauberk sign` moves the second, and leaves a jump at the end
  // of the first.
  if (next >= (uintptr_t)__hauberk_signal_numbered &&
      next < (uintptr_t)__hauberk_signal_blocked)
    return saved[REG_R14];
  if (next - (uintptr_t)__hauberk_signal_entry > __hauberk_signal_entry_size)
    return 0;
  bool is_from_kernel =
      saved[REG_RDX] ==
      saved[REG_RSP] + (greg_t)offsetof(struct frame, context);
  uintptr_t column = column_at(next) < ENTRY_POINTS
                         ? column_at(next)
                         : (uintptr_t)saved[REG_RCX] >> ROUTE_COLUMN_SHIFT;
  return is_from_kernel ? route_of((int)saved[REG_RDI], column) : 0;
}

// Receives the earlier signal, and has this one return to its handler. Returns
// what that one unblocks.
static signal_set take_over(ucontext_t *context, unsigned route) {
  greg_t *saved = context->uc_mcontext.gregs;
  // The kernel leaves these as they were at the earlier signal.
  saved[REG_R9] = saved[REG_R10] = saved[REG_R11] = 0;
  uint32_t *keys = __hauberk_saved_keys(context);
  if (keys)
    *keys |= __hauberk_guards.stack_key_bits;
  struct arrival earlier;
  __hauberk_receive_signal((struct frame *)saved[REG_RSP], route, &earlier);
  saved[REG_RIP] = (greg_t)__hauberk_signal_run;
  saved[REG_RSP] = (greg_t)earlier.frame;
  saved[REG_R12] = (greg_t)earlier.seal;
  saved[REG_R13] = (greg_t)earlier.handler;
  saved[REG_R14] = route;
  *(signal_set *)&context->uc_sigmask &= ~earlier.unblocked;
  return earlier.unblocked;
}

static bool is_protected(struct frame *frame) {
  const stack_t *stack = &context_of(frame)->uc_stack;
  return is_our_stack(stack) &&
         (uintptr_t)frame - (uintptr_t)stack->ss_sp - OPEN_STACK_SIZE <
             SIGNAL_STACK_SIZE - OPEN_STACK_SIZE;
}

static uintptr_t below_red_zone(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_RSP] - RED_ZONE;
}

// A thread without a protected stack may have one of the program's, on which
// the kernel puts a frame only because the guard has added SA_ONSTACK.
static bool is_misplaced(struct frame *frame, handler_word handler) {
  const ucontext_t *context = context_of(frame);
  const stack_t *stack = &context->uc_stack;
  return __hauberk_guards.stack_key_bits && !(handler & HANDLER_ON_STACK) &&
         is_on(stack, (uintptr_t)frame) &&
         !is_on(stack, below_red_zone(context));
}

// To where the kernel would have put it.
static struct frame *move_out(struct frame *frame, handler_word handler) {
  ucontext_t *context = context_of(frame);
  uintptr_t top = __hauberk_handler_stack(
      &context->uc_stack, handler & HANDLER_ON_STACK, below_red_zone(context));
  char *vectors = (char *)context->uc_mcontext.fpregs;
  size_t size = layout_of(context)->extended_size;
  char *moved_vectors = (char *)((top - size) & -XSAVE_ALIGNMENT);
  struct frame *moved = (void *)(moved_vectors - (vectors - (char *)frame));
  __builtin_memcpy(moved_vectors, vectors, size);
  *moved = *frame;
  context_of(moved)->uc_mcontext.fpregs = (fpregset_t)moved_vectors;
  return moved;
}

void __hauberk_receive_signal(struct frame *frame, unsigned route,
                              struct arrival *arrival) {
  ucontext_t *context = context_of(frame);
  const greg_t *saved = context->uc_mcontext.gregs;
  unsigned earlier = interrupted_signal(saved);
  arrival->unblocked = earlier ? take_over(context, earlier) : 0;
  if (!earlier)
    finish_routine(&context->uc_mcontext);
  arrival->handler = __hauberk_handler_of(route, saved[REG_RIP] + 1);
  if (arrival->handler & HANDLER_REENTERS)
    arrival->unblocked |= set_of_signal(signal_of(route));
  arrival->frame = frame;
  if (is_protected(frame) || is_misplaced(frame, arrival->handler))
    arrival->frame = move_out(frame, arrival->handler);
  arrival->seal = __hauberk_seal_frame(frame, route, arrival);
}
