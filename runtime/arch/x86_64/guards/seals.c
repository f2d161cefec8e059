// Seals the context in a signal's frame, and has it checked when the handler
// returns (guards/returning.c).

#include "guards/frames.h"

#include "arch_keys.h"
#include "guards/returning.h"
#include "pointers/store.h"
#include "system.h"

enum { SS_INVALID = 4 };

// The handler gets a copy of the kernel's frame, so that an unwinder finds the
// context just above its return address, and the snapshot still has a place.
struct delivery {
  // As long as libc's, since handlers assign whole ones.
  ucontext_t context;
  struct snapshot before;
};
_Static_assert(sizeof(struct delivery) == DELIVERY_SIZE,
               "the assembly must make room");

static uint64_t *components_of(const ucontext_t *context) {
  return (uint64_t *)(context->uc_mcontext.fpregs + 1);
}

uint32_t *__hauberk_saved_keys(const ucontext_t *context) {
  char *vectors = (char *)context->uc_mcontext.fpregs;
  uint32_t offset = __hauberk_guards.saved_keys_offset;
  return offset && vectors ? (uint32_t *)(vectors + offset) : NULL;
}

// sigreturn opens every key if the frame lacks the register, or is not well
// formed. Without any saved vectors it closes them all.
static uint32_t keys_after_return(const ucontext_t *context) {
  const uint32_t *keys = __hauberk_saved_keys(context);
  if (!keys)
    return UINT32_MAX;
  const struct _fpx_sw_bytes *layout = layout_of(context);
  const char *end = (char *)context->uc_mcontext.fpregs + layout->xstate_size;
  return layout->magic1 == FP_XSTATE_MAGIC1 &&
                 *(const uint32_t *)end == FP_XSTATE_MAGIC2 &&
                 *components_of(context) >> XSAVE_KEYS_COMPONENT & 1
             ? *keys
             : 0;
}

static void take(struct snapshot *snapshot, const ucontext_t *context) {
  const mcontext_t *machine = &context->uc_mcontext;
  *snapshot = (struct snapshot){.keys = keys_after_return(context),
                                .stack = (uintptr_t)context->uc_stack.ss_sp,
                                .stack_flags = context->uc_stack.ss_flags,
                                .stack_size = context->uc_stack.ss_size};
  __builtin_memcpy(snapshot->registers, machine->gregs,
                   sizeof snapshot->registers);
  if (!machine->fpregs)
    return;
  for (int i = 0; i < VECTORS; ++i)
    snapshot->vectors[i] = *(const any_word *)&machine->fpregs->_xmm[i];
  __builtin_memcpy(snapshot->layout, layout_of(context),
                   sizeof snapshot->layout);
}

uint64_t __hauberk_seal_frame(struct frame *frame, unsigned route,
                              const struct arrival *arrival) {
  ucontext_t *context = context_of(frame);
  // Linux 6.12.0 to 6.12.4 leave this bit out on some processors.
  if (__hauberk_saved_keys(context))
    *components_of(context) |= 1 << XSAVE_KEYS_COMPONENT;
  struct snapshot snapshot;
  take(&snapshot, context);
  snapshot.frame = (uintptr_t)arrival->frame;
  snapshot.route = route;
  return __hauberk_cpu_seal(arrival->handler, &snapshot, sizeof snapshot);
}

// The frame lies above the delivery, and a word that aligns that.
static struct frame *frame_of(const struct delivery *delivery) {
  return (struct frame *)((uintptr_t)(delivery + 1) + sizeof(uintptr_t));
}

void __hauberk_begin_handler(struct delivery *delivery, handler_word handler) {
  const struct frame *frame = frame_of(delivery);
  ucontext_t *context = &delivery->context;
  __builtin_memcpy(context, frame->context, CONTEXT_SIZE + sizeof frame->info);
  // setcontext loads it from here.
  context->__fpregs_mem.mxcsr = context->uc_mcontext.fpregs->mxcsr;
  take(&delivery->before, context);
  if (is_our_stack(&context->uc_stack))
    __hauberk_show_own_stack(&context->uc_stack,
                             context->uc_mcontext.gregs[REG_RSP]);
  if (is_linked((void *)__hauberk_open_context))
    __hauberk_open_context(context, handler);
}

// It calls libc, and QEMU 7 misaligns the stack of a handler.
ALIGNS_STACK void __hauberk_end_handler(struct delivery *delivery,
                                        uint64_t seal, handler_word handler,
                                        unsigned route, bool may_edit) {
  block_all_signals();
  ucontext_t *context = &delivery->context;
  if (is_linked((void *)__hauberk_close_context))
    __hauberk_close_context(context);
  struct snapshot before = delivery->before, after;
  before.frame = (uintptr_t)frame_of(delivery);
  before.route = route;
  take(&after, context);
  __hauberk_check_return(&before, &after, seal, handler, may_edit);
  if (!is_our_stack(&(stack_t){.ss_size = before.stack_size}))
    return;
  __hauberk_restore_own_stack(context->uc_stack);
  // sigreturn ignores a stack with invalid flags. So ours stays, even if the
  // handler has moved to another thread.
  context->uc_stack.ss_flags = SS_INVALID;
}
