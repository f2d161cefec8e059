// A pointer gets a type that its function does not have, in each way but a
// cast. A strict build refuses them all.
// RUN: CASES="u i l p q a m" each-level runs %t %s
// RUN: hauberk-cc -O2 -fhauberk-strict %s -o %t.strict
// RUN: for case in u i l p q a m; do stopped %t.strict $case || exit; done
#include "testing.h"

#include <pthread.h>
#include <string.h>

typedef void (*job)(void *);
typedef void *(*routine)(void *);
union pun {
  job in;
  routine out;
};

static void work(void *done) { *(int *)done = 1; }

NOINLINE static routine convert(char how, job from) {
  union pun assigned, initialised = {from};
  routine copy = NULL;
  switch (how) {
  case 'u':
    assigned.in = from;
    return assigned.out;
  case 'i':
    return initialised.out;
  case 'l':
    return (union pun){from}.out;
  case 'p':
    return *(routine *)&from;
  case 'q':
    return *(routine *)OPAQUE(&from);
  case 'a':
    return *(routine *)(job[]){from};
  default:
    memcpy((void *)&copy, (void *)&from, sizeof copy);
    return copy;
  }
}

int main(int argc, char **argv) {
  pthread_t thread;
  int done = 0;
  routine start = convert(argv[argc - 1][0], OPAQUE((job)work));
  EXPECT(pthread_create(&thread, NULL, start, &done) == 0);
  EXPECT(pthread_join(thread, NULL) == 0 && done);
  return 0;
}
