// Takes over the handlers that musl installs for its threads, without calling
// sigaction by its name.

#include "guards/signals.h"

#include <pthread.h>

// Two of the signals that musl keeps for itself. Its sigaction refuses them.
#define MUSL_SIGCANCEL 33
#define MUSL_SIGSYNCCALL 34

// A process's first pthread_cancel installs the handler and sends the signal,
// and libc may make that call by itself. So the guard first cancels a blank
// descriptor, which musl takes for that of a thread that has ended.
void __hauberk_adopt_at_start(void) {
  enum { LONGEST_DESCRIPTOR = 64 };
  uintptr_t blank[LONGEST_DESCRIPTOR] = {0};
  pthread_cancel((pthread_t)blank);
  __hauberk_adopt_handler(MUSL_SIGCANCEL);
}

// No handler comes with a thread.
void __hauberk_adopt_for_threads(void) { __hauberk_start_guards(); }

// For setuid and its kin, musl installs a handler, signals each thread and
// takes the handler away again, all in one call. A hardened libc calls this in
// between. Stock libc.so offers no way in.
__attribute__((visibility(GUARD_VISIBILITY))) void
__hauberk_adopt_broadcast(void);
void __hauberk_adopt_broadcast(void) {
  __hauberk_adopt_handler(MUSL_SIGSYNCCALL);
}

#ifndef INTERPOSED

// In a static program the linker gets the guard in, whichever musl it is.
__typeof__(sigaction) __real___libc_sigaction;

DECLARE_GUARD_AS(__typeof__(sigaction), __libc_sigaction);
int guard___libc_sigaction(int number, const struct sigaction *action,
                           struct sigaction *old) {
  int result = __real___libc_sigaction(number, action, old);
  if (number == MUSL_SIGSYNCCALL && action && action->sa_handler != SIG_IGN &&
      action->sa_handler != SIG_DFL)
    __hauberk_adopt_broadcast();
  return result;
}

#endif
