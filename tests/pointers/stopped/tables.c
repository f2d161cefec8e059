// A pointer to a constant table is aimed at a writable fake, or at a true table
// of another type; an index runs off a table; an old value is put back.
// RUN: CASES='fake type index null replaced' each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

struct other {
  long key;
  void (*run)(void);
};

const struct small real = {1, one};
const struct other other = {1, marker};
const handler table[2] = {one, two};
struct small fake = {1, one};
handler bait = evil;

NOINLINE int victim(char how) {
  const struct small *operations = &real;
  if (how == 'n' || how == 'r') {
    uintptr_t old = peek(&bait);
    fake.run = evil;
    opaque_call();
    if (how == 'n')
      fake.run = NULL;
    else
      fake.run = two;
    poke(&fake.run, old);
    return fake.run(0);
  }
  corrupt('o', &fake.run, &bait);
  if (how == 'i')
    return table[OPAQUE((intptr_t)&fake.run - (intptr_t)table) / 8](0);
  poke((const void *)&operations,
       how == 'f' ? (uintptr_t)&fake : (uintptr_t)&other);
  return operations->run(0);
}

int main(int argc, char **argv) { return 1 + victim(argv[argc - 1][0]); }
