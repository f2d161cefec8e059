// Under a limit on address space, one thread's spares do not starve another.
// REQUIRES: !qemu-user
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && prlimit --as=2147483648 %t
#include "testing.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 1000, SIZE = 200 << 20 };

static void *allocate(void *unused) {
  for (int i = 0; i < ROUNDS; ++i) {
    void *volatile block = malloc(SIZE);
    EXPECT(block);
    free(block);
  }
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_create(&threads[i], NULL, allocate, NULL) == 0);
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
  return 0;
}
