// Gives each new thread a protected signal stack, and takes over the handlers
// that libc installs for its threads.

#include "guards/signals.h"

#include "system.h"

#include <grp.h>
#include <pthread.h>
#include <threads.h>
#include <unistd.h>

enum { SIGCANCEL = __SIGRTMIN, SIGSETXID = __SIGRTMIN + 1 };

typedef void (*any_function)(void);

// It waits in the open part of the new thread's signal stack.
struct start {
  void *(*function)(void *);
  void *argument;
};

static struct start *start_in(void *stack) {
  return (struct start *)((char *)stack + OPEN_STACK_SIZE) - 1;
}

static void *begin_thread(void *stack) {
  struct start start = *start_in(stack);
  // libc has installed it by now, and asks for the alternate stack.
  __hauberk_adopt_handler(SIGSETXID);
  __hauberk_use_signal_stack(stack);
  __attribute__((musttail)) return start.function(start.argument);
}

// Returns the new thread's stack, after making `start` lead through
// begin_thread.
static void *prepare(struct start *start) {
  __hauberk_start_guards();
  void *stack =
      __hauberk_map_signal_stack ? __hauberk_map_signal_stack() : NULL;
  if (stack) {
    *start_in(stack) = *start;
    *start = (struct start){begin_thread, stack};
  }
  return stack;
}

static void finish(void *stack, bool created) {
  __hauberk_adopt_handler(SIGSETXID);
  if (stack && created)
    __hauberk_use_signal_stack(NULL);
  else if (stack)
    __hauberk_unmap_signal_stack(stack);
}

DECLARE_GUARD(pthread_create);
int guard_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*function)(void *), void *argument) {
  struct start start = {function, argument};
  void *stack = prepare(&start);
  int error =
      NEXT(pthread_create)(thread, attributes, start.function, start.argument);
  finish(stack, error == 0);
  return error;
}

// The two kinds of function differ only in the width of their result.
DECLARE_GUARD(thrd_create);
int guard_thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
  struct start start = {(void *(*)(void *))(any_function)function, argument};
  void *stack = prepare(&start);
  int result = NEXT(thrd_create)(
      thread, (thrd_start_t)(any_function)start.function, start.argument);
  finish(stack, result == thrd_success);
  return result;
}

static void *cancel_self(void *unused) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  NEXT(pthread_cancel)(pthread_self());
  return unused;
}

// libc installs this handler in the first call that may send its signal. So a
// thread that cannot be cancelled goes first.
static void adopt_cancellation(void) {
  struct kernel_action action = {0};
  SYSCALL(SYS_rt_sigaction, SIGCANCEL, 0, &action, sizeof action.mask);
  if (action.handler == SIG_DFL || action.handler == SIG_IGN) {
    signal_set blocked = block_all_signals();
    pthread_t thread;
    bool created = NEXT(pthread_create)(&thread, NULL, cancel_self, NULL) == 0;
    set_blocked_signals(blocked);
    if (created)
      pthread_join(thread, NULL);
  }
  __hauberk_adopt_handler(SIGCANCEL);
}

DECLARE_GUARD(pthread_cancel);
int guard_pthread_cancel(pthread_t thread) {
  __hauberk_start_guards();
  if (__hauberk_guards.takes_signals && thread != pthread_self()) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    adopt_cancellation();
    pthread_setcancelstate(state, NULL);
  }
  return NEXT(pthread_cancel)(thread);
}

// libc signals each thread for these, and may have made the threads by itself.
#define GUARD_IDS(name, parameters, ...)                                       \
  DECLARE_GUARD(name);                                                         \
  int guard_##name parameters {                                                \
    __hauberk_adopt_handler(SIGSETXID);                                        \
    return NEXT(name)(__VA_ARGS__);                                            \
  }

GUARD_IDS(setuid, (uid_t a), a)
GUARD_IDS(seteuid, (uid_t a), a)
GUARD_IDS(setreuid, (uid_t a, uid_t b), a, b)
GUARD_IDS(setresuid, (uid_t a, uid_t b, uid_t c), a, b, c)
GUARD_IDS(setgid, (gid_t a), a)
GUARD_IDS(setegid, (gid_t a), a)
GUARD_IDS(setregid, (gid_t a, gid_t b), a, b)
GUARD_IDS(setresgid, (gid_t a, gid_t b, gid_t c), a, b, c)
GUARD_IDS(setgroups, (size_t count, const gid_t *groups), count, groups)
