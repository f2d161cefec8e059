// The allocation functions keep their promises, and libc can free their blocks.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t && %jemalloc %t
// RUN: hauberk-cc -O0 -fhauberk=jitter -static %s -o %t && %t
#include "allocator.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>

enum { MIB = 1 << 20, ROUNDS = 40 };

static int answer(void) { return 42; }

#define REFUSED(call)                                                          \
  errno = 0;                                                                   \
  EXPECT(!OPAQUE(call) && OPAQUE(errno) == ENOMEM)

static void edges(void) {
  size_t huge = OPAQUE(SIZE_MAX - 8);
  char *block = OPAQUE(malloc(OPAQUE(0)));
  EXPECT(block);
  REFUSED(malloc(huge));
  REFUSED(calloc(huge / 2, 4));
  EXPECT(!OPAQUE(realloc(OPAQUE(block), huge))); // jemalloc leaves errno alone
  REFUSED(reallocarray(OPAQUE(block), huge / 2, 4));
#ifdef __GLIBC__
  EXPECT(!OPAQUE(realloc(block, OPAQUE(0))));
#else
  free(OPAQUE(realloc(block, OPAQUE(0))));
#endif
  EXPECT(posix_memalign((void **)&block, OPAQUE(48), 8) == EINVAL);

  errno = EDOM;
  block = OPAQUE(aligned_alloc(4096, 4096));
  EXPECT((uintptr_t)block % 4096 == 0 && OPAQUE(errno) == EDOM);
  free(block);
}

static void contents(void) {
  struct holder {
    int (*run)(void);
  } *holder = malloc(sizeof *holder);
  EXPECT(holder);
  holder->run = answer;
  for (size_t size = 16; size <= MIB; size *= 4) {
    holder = realloc(OPAQUE(holder), size);
    EXPECT(holder && OPAQUE(holder)->run() == 42);
    size_t usable = malloc_usable_size(holder);
    EXPECT(usable >= size && usable < size * 2 + 4096);
    memset(OPAQUE(holder) + 1, 1, usable - sizeof *holder);
  }
  free(holder);

  size_t room = 1;
  char *line = malloc(room);
  FILE *input = fmemopen("a longer line than there is room for", 36, "r");
  EXPECT(input && getline(&line, &room, input) == 36);
  fclose(input);
  free(line);
}

static long peak_mib(void) {
  struct rusage usage;
  EXPECT(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_maxrss / 1024;
}

static void untouched_pages(void) {
  long before = peak_mib();
  for (int i = 0; i < 8; ++i)
    EXPECT(OPAQUE(calloc(16, MIB)) && OPAQUE(realloc(malloc(1), 16L * MIB)));
  EXPECT(getenv("JEMALLOC") || peak_mib() - before < 64);
}

// There is room for one such block, and so for no spare.
static void short_of_memory(void) {
  rlim_t most = 3000L * MIB;
  EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
  for (int i = 0; i < ROUNDS; ++i) {
    void *block = OPAQUE(malloc(most / 2));
    EXPECT(block);
    free(block);
  }
}

int main(void) {
  untouched_pages();
  for (int i = 0; i < ROUNDS; ++i) {
    edges();
    contents();
  }
  if (!getenv("JEMALLOC")) // which never gives addresses back
    short_of_memory();
}
