// Each case is a kind of storage, and a way to corrupt it (intruder.h).
// RUN: CASES="$(echo {A..N}{o,s,e,l})" each-level stops %t %s -pthread
#include "handlers.h"
#include "intruder.h"

#include <stdatomic.h>

union either {
  handler run;
  long number;
};

struct __attribute__((packed)) packed {
  char first;
  handler run;
};

handler global[2] = {one, evil};
handler assigned[2];
_Thread_local handler local[2] = {one, evil};
union either united[2] = {{one}, {evil}};
struct packed packed[2] = {{1, one}, {2, evil}};
struct small *literal = (struct small[]){{1, one}, {2, evil}};
_Atomic(handler) atomic[2];
volatile handler shared[2];
static char how;

NOINLINE int victim_small(struct small argument) {
  corrupt(how, &argument.run, &global[1]);
  return argument.run(0);
}

NOINLINE int victim_big(struct big argument) {
  corrupt(how, &argument.run, &global[1]);
  return argument.run(0);
}

NOINLINE int victim_parameter(handler argument) {
  corrupt(how, &argument, &global[1]);
  return argument(0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is `.name` or nothing
#define TRY(pair, member)                                                      \
  (corrupt(how, &(pair)[0] member, &(pair)[1] member), (pair)[0] member(0))
// NOLINTEND(bugprone-macro-parentheses)

NOINLINE int victim(char storage) {
  handler stack[2] = {one, evil};
  static struct small *heap;
  heap = malloc(2 * sizeof *heap);
  heap[0].run = one, heap[1].run = evil;
  assigned[0] = one, assigned[1] = evil;
  shared[0] = one, shared[1] = evil;
  atomic_store(&atomic[0], one);
  atomic[1] = evil;
  switch (storage) {
  case 'A':
    return TRY(global, );
  case 'B':
    return TRY(assigned, );
  case 'C':
    return TRY(local, );
  case 'D':
    return TRY(stack, );
  case 'E':
    return TRY(heap, .run);
  case 'F':
    return TRY(united, .run);
  case 'G':
    return TRY(packed, .run);
  case 'H':
    return TRY(literal, .run);
  case 'I':
    return TRY(shared, );
  case 'J':
    return TRY(atomic, );
  case 'K':
    corrupt(how, &atomic[0], &atomic[1]);
    return atomic_load(&atomic[0])(0);
  case 'L':
    return victim_small(*heap);
  case 'M':
    return victim_big((struct big){.run = one});
  default:
    return victim_parameter(one);
  }
}

int main(int argc, char **argv) {
  how = argv[argc - 1][1];
  return 1 + victim(argv[argc - 1][0]);
}
