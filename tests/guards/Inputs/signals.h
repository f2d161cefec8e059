// What the tests of the guards share.
#ifndef SIGNALS_H
#define SIGNALS_H

#include "contexts.h"
#include "transfer.h"

#include <pthread.h>

static inline void *idle(void *argument) { return argument; }

// Signals take another way once a program has had a second thread.
__attribute__((constructor)) static void maybe_make_thread(void) {
  const char *wanted = getenv("THREADS");
  pthread_t thread;
  if (wanted && *wanted)
    EXPECT(pthread_create(&thread, NULL, idle, NULL) == 0 &&
           pthread_join(thread, NULL) == 0);
}

typedef void full_handler(int, siginfo_t *, void *);

static inline void handle(int number, full_handler *handler, int flags) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags};
  EXPECT(sigaction(number, &action, NULL) == 0);
}

#ifndef __GLIBC__

// musl has no such variant.
#define pthread_cleanup_push_defer_np pthread_cleanup_push
#define pthread_cleanup_pop_restore_np pthread_cleanup_pop

#else

// Makes a coroutine on the one stack that there is for it.
NOINLINE static void make_coroutine(ucontext_t *made, void (*function)(void),
                                    ucontext_t *link) {
  static char stack[64 << 10];
  getcontext(made);
  made->uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  made->uc_link = link;
  makecontext(made, function, 0);
}

#endif
#endif
