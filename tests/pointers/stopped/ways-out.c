// A corrupt pointer comes out of no copy, move or hand-over valid.
// RUN: CASES="$(echo {A..O})" each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

#include <stdatomic.h>

union either {
  handler run;
  long number;
};

handler other = evil;
struct small bad[2] = {{2, one}, {1, one}}, copy;
struct big bad_big = {.run = one};
union either bad_union = {one}, union_copy;
_Atomic(handler) atomic;

NOINLINE int take(handler run) { return run(0); }
NOINLINE int take_small(struct small value) { return value.run(0); }
NOINLINE int take_big(struct big value) { return value.run(0); }
NOINLINE int victim_union(union either value) { return value.run(0); }
NOINLINE handler victim_result(void) { return bad[0].run; }
NOINLINE struct small victim_small(void) { return bad[0]; }
NOINLINE struct big victim_big(void) {
  struct big result = {.run = one};
  corrupt('o', &result.run, &other);
  return result;
}

static int by_key(const void *a, const void *b) {
  return (int)(((const struct small *)a)->key - ((const struct small *)b)->key);
}

NOINLINE int victim(char way) {
  static struct small *block;
  corrupt('o', &bad[0].run, &other);
  corrupt('o', &bad_big.run, &other);
  corrupt('o', &bad_union.run, &other);
  switch (way) {
  case 'A':
    copy.run = bad[0].run;
    break;
  case 'B':
    copy = bad[0];
    break;
  case 'C':
    memcpy(&copy, bad, OPAQUE(sizeof copy));
    break;
  case 'D':
    block = malloc(sizeof *block);
    block->run = one;
    corrupt('o', &block->run, &other);
    block = realloc(block, 1 << 20);
    return block->run(0);
  case 'E':
    qsort(bad, 2, sizeof *bad, by_key);
    return bad[1].run(0);
  case 'F':
    union_copy = bad_union;
    return union_copy.run(0);
  case 'G':
    return take(bad[0].run);
  case 'H':
    return take_small(bad[0]);
  case 'I':
    return take_big(bad_big);
  case 'J':
    return victim_union(bad_union);
  case 'K':
    return victim_result()(0);
  case 'L':
    return victim_small().run(0);
  case 'M':
    return victim_big().run(0);
  case 'N':
    atomic_store(&atomic, bad[0].run);
    return atomic(0);
  default:
    *(void *volatile *)&copy.run = NULL;
    *(uintptr_t *)OPAQUE((void *)&copy.run) = (uintptr_t)bad[0].run;
  }
  opaque_call();
  return copy.run(0);
}

int main(int argc, char **argv) { return 1 + victim(argv[argc - 1][0]); }
