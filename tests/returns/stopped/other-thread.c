// Another thread overwrites the address while the function waits.
// RUN: each-level stops %t %s -pthread
#include "testing.h"

#include <pthread.h>

void *volatile *volatile slot;
volatile int overwritten;

static void *overwrite(void *unused) {
  while (!slot)
    ;
  *slot = (void *)marker;
  overwritten = 1;
  return unused;
}

NOINLINE void victim(void) {
  slot = return_slot();
  while (!overwritten)
    ;
}

int main(void) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, overwrite, NULL) == 0);
  victim();
  return 1;
}
