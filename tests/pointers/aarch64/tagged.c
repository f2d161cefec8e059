// The processor ignores an address's top byte. So a slot is the same under any tag
// there: its pointer stays valid, and stays protected.
// RUN: each-level runs %t %s
// RUN: CASES='swapped erased' each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

enum { SLOTS = 200 };
static handler slots[SLOTS], copies[SLOTS], other = evil;

static handler *tagged(handler *slot, uintptr_t tag) {
  return (handler *)OPAQUE((uintptr_t)slot | tag << 56);
}

NOINLINE int victim(handler *slot) { return (*slot)(0); }

int main(int argc, char **argv) {
  for (int i = 0; i < SLOTS; ++i)
    *tagged(&slots[i], i) = i % 2 ? two : one;
  for (size_t count = 1; count <= SLOTS; count *= 14) {
    memcpy(tagged(copies, 0xff), tagged(slots, 0x80), count * sizeof(handler));
    for (size_t i = 0; i < count; ++i)
      EXPECT(victim(&copies[i]) == 1 + (int)i % 2);
  }
  memmove(tagged(slots + 2, 3), tagged(slots, 3), 100 * sizeof(handler));
  for (int i = 0; i < SLOTS; ++i)
    EXPECT(victim(tagged(&slots[i], 255 - i)) == 1 + i % 2);

  char how = *argv[argc - 1];
  if (how == 's' || how == 'e')
    corrupt(how, slots, &other);
  return victim(tagged(slots, 0x5a)) != 1;
}
