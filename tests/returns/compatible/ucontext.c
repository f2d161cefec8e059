// A coroutine is suspended inside nested frames, and resumed by another thread.
// REQUIRES: glibc
// RUN: each-level runs %t %s -pthread
#include "testing.h"

#include <pthread.h>
#include <ucontext.h>

static ucontext_t resumer, coroutine;
static volatile int yields, finished;

NOINLINE int descend(int depth) {
  ++yields;
  EXPECT(swapcontext(&coroutine, &resumer) == 0);
  return depth ? 1 + OPAQUE(descend(depth - 1)) : 0;
}

static void body(void) { finished = descend(4); }

NOINLINE void *resume(void *unused) {
  EXPECT(swapcontext(&resumer, &coroutine) == 0);
  return unused;
}

int main(void) {
  static char stack[1 << 16];
  EXPECT(getcontext(&coroutine) == 0);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  coroutine.uc_link = &resumer;
  makecontext(&coroutine, body, 0);
  while (!finished) {
    pthread_t thread;
    resume(NULL);
    EXPECT(pthread_create(&thread, NULL, resume, NULL) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
  }
  EXPECT(finished == 4 && yields == 5);
  return 0;
}
