// Room for a large argument is probed where it is made outside the prologue.
// On arm64 it is part of the frame.
// REQUIRES: x86_64
// RUN: for flags in -DALLOCA -fhauberk=max '-Os -DPUSHES'; do \
// RUN:   hauberk-cc -O2 -fhauberk-verify $flags %s -o %t && %t && %t guard | grep -x 'stopped at the guard' && \
// RUN:   hauberk audit --require stack-clash,returns %t || exit; \
// RUN: done
// RUN: clang -O2 -DALLOCA -fstack-clash-protection %s -o %t && %t guard | grep -x 'wrote beyond the guard'
#include "testing.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, ARGUMENT = 64 * PAGE, STACK = 4 * ARGUMENT, MARK = 7 };

struct large {
  char bytes[ARGUMENT];
};

static struct large original;
static char *stack, *guard;

static void on_fault(int number) {
  (void)number;
  char *end = guard;
  while (end > stack && end[-1] != MARK)
    --end;
  puts(end == stack ? "stopped at the guard" : "wrote beyond the guard");
  fflush(stdout);
  _exit(0);
}

NOINLINE long takes(struct large copy) {
  void *frames[8];
  EXPECT(backtrace(frames, 8) >= 4);
  return copy.bytes[OPAQUE(ARGUMENT - 1)];
}

static void *passes(void *size) {
  static char room[16 * PAGE];
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
#ifdef ALLOCA
  memset(OPAQUE(__builtin_alloca((size_t)size)), 0, 1);
#endif
#ifdef PUSHES
  printf("%d %d %d %d %d %d %d %d %d\n", 1, 2, 3, 4, 5, 6, 7, 8, 9);
#endif
  EXPECT(takes(original) == MARK);
  return size;
}

int main(int argc, char **argv) {
  memset(&original, MARK, sizeof original);
  stack = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
               -1, 0);
  EXPECT(stack != MAP_FAILED);
  guard = stack + STACK - (ARGUMENT / 2);
  if (argc > 1 && argv[1])
    EXPECT(mprotect(guard, PAGE, PROT_NONE) == 0);
  sigaction(SIGSEGV,
            &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK},
            NULL);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, STACK);
  EXPECT(pthread_create(&thread, &attributes, passes, (void *)1) == 0);
  return pthread_join(thread, NULL);
}
