// Threads and a signal handler store, load, copy and call at once.
// RUN: each-level runs %t %s -pthread
#include "handlers.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>

enum { THREADS = 4, ROUNDS = 20000 };
_Atomic(handler) atomic = one;
handler plain = one;
volatile handler for_signals = one;
_Atomic(struct only { handler run; }) wrapped = (struct only){one};

static void interrupt(int number) {
  struct small own[40];
  own[number].run = for_signals;
  memcpy(own, &own[number], OPAQUE(sizeof *own));
  EXPECT(through(&own[0].run));
}

static void *work(void *unused) {
  for (int i = 0; i < ROUNDS; ++i) {
    handler next = i % 2 ? one : two, seen = one;
    for_signals = next;
    atomic = next;
    EXPECT(atomic(0) && atomic_exchange(&atomic, next)(0));
    atomic_compare_exchange_strong(&atomic, &seen, next);
    EXPECT(through(&seen));

    __atomic_store(&plain, &next, __ATOMIC_RELEASE);
    __atomic_load(&plain, &seen, __ATOMIC_ACQUIRE);
    EXPECT(through(&seen) &&
           __atomic_load_n(&plain, OPAQUE(__ATOMIC_RELAXED))(0));
    EXPECT(__sync_val_compare_and_swap(&plain, seen, next)(0));

    atomic_store(&wrapped, (struct only){next});
    struct only copy = atomic_load(&wrapped);
    wrapped = copy;
    copy = wrapped;
    EXPECT(through(&copy.run));

    static _Thread_local struct small *block;
    block = realloc(block, 16 + i % 5000);
    EXPECT(i == 0 || through(&block->run));
    block->run = next;
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  struct sigaction action = {.sa_handler = interrupt};
  struct itimerval timer = {{0, 200}, {0, 200}};
  EXPECT(sigaction(SIGALRM, &action, NULL) == 0 &&
         setitimer(ITIMER_REAL, &timer, NULL) == 0);
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_create(&threads[i], NULL, work, NULL) == 0);
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_join(threads[i], NULL) == 0);
  return 0;
}
