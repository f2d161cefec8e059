// Gives each new thread a protected signal stack.

#include "guards/signals.h"

#include <pthread.h>
#include <stdatomic.h>
#include <threads.h>

typedef void (*any_function)(void);

struct start {
  void *(*function)(void *);
  void *argument;
};

// What a new thread finds. A place is free if it has no stack.
struct handover {
  struct start start;
  void *_Atomic stack;
};

// The last resort is the signal stack itself, where it costs a page of memory.
static struct handover *place_for(void *stack) {
  enum { PLACES = 128 };
  static struct handover places[PLACES];
  for (struct handover *place = places; place < places + PLACES; ++place)
    if (!place->stack &&
        atomic_compare_exchange_strong(&place->stack, &(void *){NULL}, stack))
      return place;
  struct handover *place =
      (struct handover *)((char *)stack + OPEN_STACK_SIZE) - 1;
  place->stack = stack;
  return place;
}

static void *begin_thread(void *argument) {
  struct handover *place = argument;
  struct start start = place->start;
  void *stack = atomic_exchange(&place->stack, NULL);
  // libc has installed it by now, and asks for the alternate stack.
  __hauberk_adopt_for_threads();
  __hauberk_use_signal_stack(stack);
  __attribute__((musttail)) return start.function(start.argument);
}

// From now on, every handler asks for the alternate stack.
static void start_hiding_frames(void) {
  __hauberk_set_waiver(WAIVER_NO_THREADS, false);
  for (int number = 1; number < NSIG; ++number)
    __hauberk_adopt_handler(number);
}

// Makes `start` lead through begin_thread, if the thread gets a signal stack.
static struct handover *prepare(struct start *start) {
  __hauberk_start_guards();
  if (!__hauberk_guards.stack_key_bits || __hauberk_has_waiver(WAIVER_FILTERED))
    return NULL;
  if (!hides_frames())
    start_hiding_frames();
  void *stack = __hauberk_map_signal_stack();
  if (!stack)
    return NULL;
  struct handover *place = place_for(stack);
  place->start = *start;
  *start = (struct start){begin_thread, place};
  return place;
}

static void finish(struct handover *place, bool created) {
  __hauberk_adopt_for_threads();
  if (place && created)
    __hauberk_use_signal_stack(NULL);
  else if (place)
    __hauberk_unmap_signal_stack(atomic_exchange(&place->stack, NULL));
}

DECLARE_GUARD(pthread_create);
int guard_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*function)(void *), void *argument) {
  struct start start = {function, argument};
  struct handover *place = prepare(&start);
  int error =
      NEXT(pthread_create)(thread, attributes, start.function, start.argument);
  finish(place, error == 0);
  return error;
}

// The two kinds of function differ only in the width of their result.
DECLARE_GUARD(thrd_create);
int guard_thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
  struct start start = {(void *(*)(void *))(any_function)function, argument};
  struct handover *place = prepare(&start);
  int result = NEXT(thrd_create)(
      thread, (thrd_start_t)(any_function)start.function, start.argument);
  finish(place, result == thrd_success);
  return result;
}
