// musl signals each thread for setuid and its kin, with a handler that is there
// only meanwhile. This lets the guard of signals take that handler over, or the
// key could stay behind in a signal's frame.
#include "pthread_impl.h"

// The program has it, unless that guard is left out.
weak void __hauberk_adopt_broadcast(void);

static int install_guarded(int number, const struct sigaction *action,
                           struct sigaction *old) {
  int result = __libc_sigaction(number, action, old);
  if (__hauberk_adopt_broadcast && action->sa_handler != SIG_IGN)
    __hauberk_adopt_broadcast();
  return result;
}

#define __libc_sigaction install_guarded
