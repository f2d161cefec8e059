// Checks the records of pthread_cleanup_push.
//
// That macro puts a plain function pointer on the stack, which musl calls when
// the thread exits or is cancelled. So musl is given a stand-in, off the stack,
// which leads to the guard. That compares the record with what was pushed.
//
// A hardened musl checks the pointer itself, and needs no stand-in.

#include "guards/guard.h"

#include <stdatomic.h>
#include <stddef.h>

// musl's `struct __ptcb`.
struct cleanup {
  void (*function)(void *);
  void *argument;
  struct cleanup *outer;
};

void _pthread_cleanup_push(struct cleanup *, void (*)(void *), void *);
void _pthread_cleanup_pop(struct cleanup *, int run);

static PER_THREAD struct stand_in {
  struct cleanup record, pushed;
  struct cleanup *owner; // null if it is free
  uintptr_t next;        // after the program's push
} stand_ins[NESTED_CLEANUPS];

#include "guards/stand_ins.h"

// Frees the stand-in, and runs the program's handler.
static void run_handler(void *argument) {
  struct stand_in *stand_in = argument;
  struct cleanup found = *stand_in->owner;
  if (found.function != stand_in->pushed.function ||
      found.argument != stand_in->pushed.argument)
    __hauberk_guard_alarm("cleanup buffer", "cleanup", stand_in->next);
  atomic_signal_fence(memory_order_seq_cst);
  stand_in->owner = NULL;
  __attribute__((musttail)) return found.function(found.argument);
}

DECLARE_GUARD(_pthread_cleanup_push);
void guard__pthread_cleanup_push(struct cleanup *record,
                                 void (*function)(void *), void *argument) {
  __hauberk_start_guards();
  struct stand_in *stand_in =
      __hauberk_guards.has_hardened_libc ? NULL : free_stand_in_for(record);
  if (stand_in) {
    stand_in->owner = record;
    atomic_signal_fence(memory_order_seq_cst);
    stand_in->pushed = *record = (struct cleanup){function, argument, NULL};
    stand_in->next = CALLER;
    record = &stand_in->record;
    function = run_handler;
    argument = stand_in;
  }
  NEXT(_pthread_cleanup_push)(record, function, argument);
}

DECLARE_GUARD(_pthread_cleanup_pop);
void guard__pthread_cleanup_pop(struct cleanup *record, int run) {
  __hauberk_start_guards();
  struct stand_in *stand_in = stand_in_for(record);
  if (!stand_in) __attribute__
    ((musttail)) return NEXT(_pthread_cleanup_pop)(record, run);
  NEXT(_pthread_cleanup_pop)(&stand_in->record, 0);
  if (run)
    run_handler(stand_in);
  else
    stand_in->owner = NULL;
}
