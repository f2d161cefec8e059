// What the parts of the guard of signals share.
//
// The kernel is given an entry point of the guard in place of every handler.
// That takes the key out of the frame, seals the context, calls the program's
// handler, and checks the context when the handler returns.
#ifndef HAUBERK_GUARDS_SIGNALS_H
#define HAUBERK_GUARDS_SIGNALS_H

// The entry points lie in a row. They differ only in the column of the table of
// handlers that they stand for.
#define ENTRY_POINTS 32
#define ENTRY_POINT_SIZE 16
// A route is a signal's number, and above it the column.
#define ROUTE_COLUMN_SHIFT 8

// In a `handler_word`.
#define HANDLER_ADDRESS_BITS 56
#define HANDLER_CONTEXT_BIT HANDLER_ADDRESS_BITS

#ifndef __ASSEMBLER__

#include "guards/guard.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

// A handler's address, and above it those of its flags that the guard needs.
typedef uint64_t handler_word;
#define HANDLER_GETS_CONTEXT (1UL << HANDLER_CONTEXT_BIT)
#define HANDLER_ON_STACK (2UL << HANDLER_ADDRESS_BITS)
#define HANDLER_REENTERS (4UL << HANDLER_ADDRESS_BITS)

static inline uintptr_t address_of(handler_word word) {
  return word % (1UL << HANDLER_ADDRESS_BITS);
}

// The first entry point.
void __hauberk_signal_entry(int number);

// ENTRY_POINTS or more for an address that is in none of them.
static inline uintptr_t column_at(uintptr_t address) {
  return (address - (uintptr_t)__hauberk_signal_entry) / ENTRY_POINT_SIZE;
}

static inline unsigned route_of(int number, unsigned column) {
  return number | column << ROUTE_COLUMN_SHIFT;
}

static inline int signal_of(unsigned route) {
  return (int)(route % (1 << ROUTE_COLUMN_SHIFT));
}

// The program's handler, checked. `next` is the place to report.
handler_word __hauberk_handler_of(unsigned route, uintptr_t next);

// An entry point goes on here if a program has called it. `column` is shifted
// as in a route.
void __hauberk_forward_signal(int number, siginfo_t *info, void *context,
                              unsigned column);

// Takes over a handler that has reached the kernel in another way. Returns
// whether the signal has one.
bool __hauberk_adopt_handler(int number);

// These do that for the handlers that libc installs by itself: when the guards
// have started, and once a process has threads.
void __hauberk_adopt_at_start(void);
void __hauberk_adopt_for_threads(void);

// The guard of contexts, which may be left out.

// These two enclose the time in which a signal's context may be resumed.
__attribute__((weak)) void __hauberk_open_context(ucontext_t *, handler_word);
__attribute__((weak)) void __hauberk_close_context(const ucontext_t *);
// Runs before a jump to this stack pointer. The handlers that it leaves can no
// longer edit their contexts.
__attribute__((weak)) void __hauberk_leave_handlers(uintptr_t sp);

// The guard of signal stacks, which may be left out. Then `stack_key_bits` is
// 0.

// Whether every handler asks the kernel for the alternate stack.
static inline bool hides_frames(void) {
  return __hauberk_guards.stack_key_bits &&
         !__hauberk_has_waiver(WAIVER_NO_THREADS);
}

void __hauberk_start_signal_stacks(struct guard_state *);

// The stack on which a handler runs if the kernel has put its frame on a
// protected one: the top of an alternate stack, or else `interrupted`.
__attribute__((weak)) uintptr_t __hauberk_handler_stack(const stack_t *ours,
                                                        bool on_stack,
                                                        uintptr_t interrupted);
// Replaces our stack by the one that the program has set.
__attribute__((weak)) void __hauberk_show_own_stack(stack_t *ours,
                                                    uintptr_t sp);
// As sigreturn would, from a context that has been shown the program's stack.
__attribute__((weak)) void __hauberk_restore_own_stack(stack_t saved);
__attribute__((weak)) bool __hauberk_is_on_own_stack(void);
// Null if there is no memory.
__attribute__((weak)) void *__hauberk_map_signal_stack(void);
__attribute__((weak)) void __hauberk_unmap_signal_stack(void *stack);
// Gives this thread a protected stack: this one, or a new one if it is null.
__attribute__((weak)) void __hauberk_use_signal_stack(void *stack);
// Runs when the thread exits.
void __hauberk_leave_signal_stack(void *stack);

// Such a stack has a guard page, an open part for handlers, and the protected
// part, with room for a frame of each signal. Its odd size tells it from a
// program's own. That size is less by the index of the record, of which each
// thread has a few, that holds the stack that the program has set.
enum {
  OPEN_STACK_SIZE = 132 << 10,
  MAPPED_STACK_SIZE = OPEN_STACK_SIZE + (256 << 10),
  SIGNAL_STACK_SIZE = MAPPED_STACK_SIZE - 3 * 64,
  STACK_RECORDS = 8,
};

static inline bool is_on(const stack_t *stack, uintptr_t sp) {
  return sp - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

static inline bool is_our_stack(const stack_t *stack) {
  return SIGNAL_STACK_SIZE - stack->ss_size < STACK_RECORDS &&
         __hauberk_guards.stack_key_bits;
}

#pragma GCC visibility pop

#endif
#endif
