// Copying, comparing or passing what points to no code is no use of it. Nor is
// copying a stale pointer that does.
// RUN: each-level runs %t %s
#include "handlers.h"
#include "intruder.h"

#define SENTINEL ((handler) - 1)

NOINLINE int is_sentinel(handler run) { return run == SENTINEL; }
NOINLINE long key_of(struct small value) { return value.key; }

struct small unset, copy;
handler known = one;

int main(void) {
  static char data[8];
  uintptr_t garbage[] = {0xabababababababab,
                         -1,
                         1,
                         (uintptr_t)data,
                         (uintptr_t)&copy,
                         (uintptr_t)"text",
                         (uintptr_t)garbage};
  for (size_t i = 0; i < sizeof garbage / sizeof *garbage; ++i) {
    poke(&unset.run, garbage[i]);
    unset.key = 5;
    copy = unset;
    copy.run = unset.run;
    EXPECT(key_of(copy) == 5 && is_sentinel(copy.run) == (i == 1));
    copy.run = (handler)garbage[i];
    EXPECT(is_sentinel(copy.run) == (i == 1) && peek(&copy.run) == garbage[i]);
  }
  poke(&unset.run, peek(&known));
  copy = unset;
  EXPECT(copy.run == one);
  copy.run = two;
  EXPECT(through(&copy.run) == 2);
  return 0;
}
