// musl unloads no module, so a handler of fork is never taken back.
#ifndef HAUBERK_LIBC_FORKS_H
#define HAUBERK_LIBC_FORKS_H

#include <pthread.h>

#pragma weak pthread_atfork

typedef void fork_handler(void);

static inline void watch_forks(fork_handler *before, fork_handler *in_child,
                               void *owner) {
  (void)owner;
  if (pthread_atfork)
    pthread_atfork(before, 0, in_child);
}

static inline void stop_watching_forks(void *owner) { (void)owner; }

#endif
