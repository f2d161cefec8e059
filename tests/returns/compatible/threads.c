// RUN: each-level runs %t %s -pthread
#include "testing.h"

#include <pthread.h>

static _Thread_local long calls;
static int cleaned;

NOINLINE long fibonacci(long n) {
  ++calls;
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

NOINLINE void *work(void *result) {
  *(long *)result = fibonacci(OPAQUE(22));
  pthread_exit(result);
}

static void clean(void *flag) { *(int *)flag = 1; }

NOINLINE void *wait_for_cancel(void *unused) {
  pthread_cleanup_push(clean, &cleaned);
  while (pause())
    ;
  pthread_cleanup_pop(0);
  return unused;
}

int main(void) {
  enum { THREADS = 8 };
  pthread_t threads[THREADS];
  long results[THREADS];
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_create(&threads[i], NULL, work, &results[i]) == 0);
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_join(threads[i], NULL) == 0 && results[i] == 17711);

  EXPECT(pthread_create(threads, NULL, wait_for_cancel, NULL) == 0);
  EXPECT(pthread_cancel(threads[0]) == 0);
  EXPECT(pthread_join(threads[0], NULL) == 0 && cleaned);
  return 0;
}
