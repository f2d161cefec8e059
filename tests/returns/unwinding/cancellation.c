// Threads end by unwinding in every way, and their cleanups run.
// REQUIRES: glibc
// RUN: each-level runs %t %s
// RUN: for option in -fexceptions -static -fno-asynchronous-unwind-tables \
// RUN:     -g\ -fno-asynchronous-unwind-tables -static-libgcc\ -u\ _Unwind_GetGR \
// RUN:     -Wl,--no-as-needed\ -lunwind; do \
// RUN:   echo $option; hauberk-cc -O2 $option %s -o %t && %t || exit; \
// RUN: done
#include "testing.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

enum way { EXIT, DEFERRED, ASYNCHRONOUS, FROM_ABORT, WAYS };
static sem_t ready;
static int cleanups;

static void count(void *unused) {
  (void)unused;
  ++cleanups;
}

static void end_thread(int number) {
  (void)number;
  pthread_exit(NULL);
}

// It calls abort without having signed.
NOINLINE void abort_if(volatile int *condition) {
  if (*condition)
    abort();
  *condition = 1;
}

NOINLINE void spin(volatile int *value) {
  for (;;)
    if (++*value % 2)
      opaque_call();
}

NOINLINE void end(enum way way) {
  volatile int value = 1;
  if (way == ASYNCHRONOUS)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  sem_post(&ready);
  if (way == EXIT)
    pthread_exit(NULL);
  if (way == FROM_ABORT)
    abort_if(&value);
  if (way == DEFERRED)
    pause();
  spin(&value);
}

static void (*volatile call_end)(enum way) = end;

static void *run(void *way) {
  pthread_cleanup_push(count, NULL);
  call_end(*(enum way *)way);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  struct sigaction action = {.sa_handler = end_thread};
  EXPECT(sigaction(SIGABRT, &action, NULL) == 0);
  EXPECT(sem_init(&ready, 0, 0) == 0);
  for (enum way way = EXIT; way < WAYS; ++way) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, &way) == 0);
    EXPECT(sem_wait(&ready) == 0);
    if (way == DEFERRED || way == ASYNCHRONOUS)
      EXPECT(pthread_cancel(thread) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
  }
  EXPECT(cleanups == WAYS);
  return 0;
}
