// A corrupt pointer stays corrupt when OpenMP or libc copies it.
// REQUIRES: glibc
// RUN: for level in -O0 -O2; do \
// RUN:   hauberk-cc -fopenmp $level %s -o %t && clang -fopenmp $level %s -o %t.plain && \
// RUN:   for case in {f,l,r,w,s,g}o; do diverted %t.plain $case && stopped %t $case || exit; done || exit; \
// RUN: done
// RUN: hosted %t hauberk-cc -fopenmp -O2 %s
// RUN: for case in {f,l,r,w,s,g}o; do stopped %t $case || exit; done
#include "handlers.h"
#include "intruder.h"

#include <obstack.h>
#include <search.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

handler slot = one, other = evil;

static int differ(const void *a, const void *b) { return a != b; }

NOINLINE static int victim(char how) {
  handler copy = slot, list[1] = {NULL};
  size_t count = 0;
  struct obstack pool;
  int result = 0;
  switch (how) {
  case 'f':
#pragma omp parallel num_threads(1)
#pragma omp task firstprivate(copy)
    result = through(&copy);
    return result;
  case 'l':
#pragma omp parallel for lastprivate(list) num_threads(1)
    for (int i = 0; i < 1; ++i)
      list[0] = slot;
    return through(list);
  case 'r':
#pragma omp atomic read
    list[0] = slot;
    return through(list);
  case 'w':
#pragma omp atomic write
    copy = slot;
    return through(&copy);
  case 's':
    lsearch((void *)&slot, (void *)list, &count, sizeof slot, differ);
    return through(list);
  default:
    obstack_init(&pool);
    obstack_grow(&pool, (void *)&slot, sizeof slot);
    obstack_blank(&pool, 1 << 16);
    return through((handler *)obstack_base(&pool));
  }
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  corrupt(name[1], (void *)&slot, (void *)&other);
  return victim(name[0]) - 1;
}
