// Each way in which OpenMP copies a variable keeps its pointers valid.
// RUN: for cc in hauberk-cc 'hauberk-c++ -xc++'; do for level in -O0 -O2; do \
// RUN:   $cc -fopenmp -fhauberk-verify $level %s -o %t && \
// RUN:   for case in n c l i a; do %t $case || exit; done || exit; \
// RUN: done; done
#include "handlers.h"

struct all {
  handler *run, *table;
  struct small *object;
};

static void check(struct all each) {
  EXPECT(through(each.run) == 2 && through(&each.table[1]) == 2);
  EXPECT(through(&each.object->run) == 2);
}

#define DECLARE(first)                                                         \
  handler run = (first), table[2] = {one, first};                              \
  struct small object = {0, first}
#define SET() (run = table[1] = object.run = two)
#define CHECK()                                                                \
  do {                                                                         \
    struct all each = {&run, table, &object};                                  \
    check(each);                                                               \
  } while (0)

// A directive is the whole body of another.
static void nested(void) {
  DECLARE(two);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop firstprivate(run, table, object)
  for (int i = 0; i < 4; ++i)
    CHECK();
#pragma omp parallel num_threads(2)
#pragma omp task firstprivate(run, table, object)
  CHECK();
}

static void copy_private(void) {
  DECLARE(one);
#pragma omp parallel private(run, table, object) num_threads(2)
  {
#pragma omp single copyprivate(run, table, object)
    SET();
    CHECK();
  }
}

static void last_private(void) {
  DECLARE(one);
#pragma omp parallel for lastprivate(run, table, object) num_threads(2)
  for (int i = 0; i < 4; ++i)
    SET();
  CHECK();
}

static handler run = one, table[2];
static struct small object;
#pragma omp threadprivate(run, table, object)

static void copy_in(void) {
  SET();
#pragma omp parallel copyin(run, table, object) num_threads(2)
  CHECK();
}

static void atomic(void) {
  handler shared = one;
#pragma omp parallel num_threads(2)
  {
    handler seen = NULL, next = OPAQUE(&two);
#pragma omp atomic capture
    {
      seen = shared;
      shared = next;
    }
    EXPECT(through(&seen) > 0);
#pragma omp atomic write
    shared = two;
#pragma omp atomic read
    seen = shared;
    EXPECT(through(&seen) == 2);
  }
  EXPECT(through(&shared) == 2);
}

int main(int argc, char **argv) {
  switch (argv[argc - 1][0]) {
  case 'n':
    nested();
    break;
  case 'c':
    copy_private();
    break;
  case 'l':
    last_private();
    break;
  case 'i':
    copy_in();
    break;
  default:
    atomic();
  }
  return 0;
}
