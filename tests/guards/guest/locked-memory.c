// Signal stacks do not use up the memory that a program may lock.
// REQUIRES: !qemu-user
// RUN: CASES='future current' each-link runs %t %s
#include "signals.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { LIMIT = 8 << 20, THREADS = 40, STACK_SIZE = 64 << 10, NOBODY = 65534 };
static pthread_barrier_t all_started;
static _Atomic int handled;

static void handler(int number) { handled += number == SIGUSR1; }

static void *run(void *unused) {
  raise(SIGUSR1);
  pthread_barrier_wait(&all_started);
  return unused;
}

// A thread's stack of the usual size would not fit.
__attribute__((constructor(101))) static void choose_small_stacks(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  EXPECT(pthread_setattr_default_np(&attributes) == 0);
}

int main(int argc, char **argv) {
  EXPECT(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0);
  EXPECT(getuid() != 0 || setuid(NOBODY) == 0);
  int current = strcmp(argv[argc - 1], "current") == 0 ? MCL_CURRENT : 0;
  EXPECT(mlockall(MCL_FUTURE | current) == 0);
  EXPECT(mmap(NULL, LIMIT + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
         MAP_FAILED);

  signal(SIGUSR1, handler);
  pthread_barrier_init(&all_started, NULL, THREADS + 1);
  pthread_t thread;
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_create(&thread, NULL, run, NULL) == 0);
  pthread_barrier_wait(&all_started);
  EXPECT(handled == THREADS);
  return 0;
}
