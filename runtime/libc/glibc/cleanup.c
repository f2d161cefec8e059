// Checks the buffers of pthread_cleanup_push.
//
// In C that macro fills a jmp_buf and registers it. When the thread exits or is
// cancelled, glibc jumps through it by a function that no guard can stand in
// front of. So glibc is given a stand-in, off the stack, which leads to the
// guard. That checks the program's buffer, and then makes the jump.

#include "guards/guard.h"

#include "libc_resumption.h"

#include <pthread.h>
#include <stdatomic.h>

typedef __pthread_unwind_buf_t cleanup_buffer;

// The header has these only for C without exceptions.
void __pthread_register_cancel(cleanup_buffer *),
    __pthread_register_cancel_defer(cleanup_buffer *),
    __pthread_unregister_cancel(cleanup_buffer *),
    __pthread_unregister_cancel_restore(cleanup_buffer *);

static PER_THREAD struct stand_in {
  cleanup_buffer buffer;
  cleanup_buffer *owner; // null if it is free
} stand_ins[NESTED_CLEANUPS];

#include "guards/stand_ins.h"

static bool is_sealed(const void *buffer) {
  struct resumption saved;
  uintptr_t place = read_jump_buffer(buffer, &saved);
  return has_seal(buffer, place, &saved);
}

static void push(void (*real)(cleanup_buffer *), cleanup_buffer *buffer,
                 uintptr_t next) {
  struct stand_in *stand_in = free_stand_in_for(buffer);
  // A version script may hide the guard of setjmp, and not this one.
  if (!stand_in || (__hauberk_guards.misses_jumps && !is_sealed(buffer))) {
    real(buffer);
    return;
  }
  stand_in->owner = buffer;
  atomic_signal_fence(memory_order_seq_cst);
  fill_stand_in((void *)&stand_in->buffer, (void *)buffer, next);
  real(&stand_in->buffer);
  // The link to the outer buffer, for a coroutine that pops in another thread.
  buffer->__pad[0] = stand_in->buffer.__pad[0];
}

static void pop(void (*real)(cleanup_buffer *), cleanup_buffer *buffer) {
  struct stand_in *stand_in = stand_in_for(buffer);
  real(stand_in ? &stand_in->buffer : buffer);
  if (stand_in)
    stand_in->owner = NULL;
}

#define GUARD_CLEANUP(name, how, ...)                                          \
  DECLARE_GUARD(name);                                                         \
  void guard_##name(cleanup_buffer *buffer) {                                  \
    __hauberk_start_guards();                                                  \
    how(NEXT(name), __VA_ARGS__);                                              \
  }

GUARD_CLEANUP(__pthread_register_cancel, push, buffer, CALLER)
GUARD_CLEANUP(__pthread_register_cancel_defer, push, buffer, CALLER)
GUARD_CLEANUP(__pthread_unregister_cancel, pop, buffer)
GUARD_CLEANUP(__pthread_unregister_cancel_restore, pop, buffer)

DECLARE_GUARD(__pthread_unwind_next) NEVER_COMES_BACK;
void guard___pthread_unwind_next(cleanup_buffer *buffer) {
  struct stand_in *stand_in = stand_in_for(buffer);
  NEXT(__pthread_unwind_next)(stand_in ? &stand_in->buffer : buffer);
  __builtin_trap();
}

// A stand-in leads here. `next` is the address after the program's push.
void __hauberk_resume_cleanup(jmp_buf buffer, uintptr_t next) {
  if (!is_sealed(buffer))
    __hauberk_guard_alarm("cleanup buffer", "cleanup", next);
  NEXT(_longjmp)(buffer, 1);
}
