// A signal at any instruction of any routine shows nothing of the key, not even
// mixed with other words, nor in the SVE registers. The routine's answer is still
// right.
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t && THREADS=1 %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -static %s -o %t && %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signals %s -o %t.control
// RUN: not %t.control 2>&1 | grep exposed
// The emulator's processors with SVE also have pointer authentication, unless told.
// RUN: %if qemu-user %{ for length in 64 256; do \
// RUN:   export QEMU_CPU=max,pauth=off,sve-default-vector-length=$length && %t && \
// RUN:   not %t.control 2>&1 | grep in_scalable || exit; done %}
#include "find_key.h"
#include "interrupts.h"

enum { ANCHOR = 1024, AFTER_ANCHOR = 1088, FINISHED = 2368, ROUTINES = 6 };
static volatile int exposed, in_scalable;
static uint64_t expected[ROUTINES];

static void step(int number, siginfo_t *info, void *context) {
  EXPECT(number == info->si_signo);
  uintptr_t at = registers_of(context)[PC] - (uintptr_t)__hauberk_key_page;
  if (at >= ANCHOR && at < AFTER_ANCHOR)
    return;
  // With pacga, the secrets are the inner links of a chain.
  exposed |= at != FINISHED;
  if (uses_pacga())
    return;
  exposed |= holds_key(registers_of(context), sizeof(gregset_t), 8);
  for (int i = MIXED_VECTOR; i < VECTORS; ++i) {
    const uint64_t *vector = vector_of(context, i);
    const uint64_t *scalable = scalable_of(context, i);
    exposed |= vector[0] || vector[1];
    in_scalable |= scalable && (scalable[0] || scalable[1]);
  }
}

static uint64_t answer(int routine) {
  static const uint64_t words[] = {1, 2, 3, 4};
  static struct area area;
  switch (routine) {
  case 0:
    area = (struct area){0, 5, 6};
    return tag_of_spill(words[0], &area);
  case 1:
  case 2:
    return fills(routine, &area, 0);
  case 3:
    return tag_of_blocks(1, words, sizeof words);
  default:
    return fits_entry(tag_of_pointer(1, 2), routine - 3, 2);
  }
}

static void run(void) {
  for (int routine = 0; routine < ROUTINES; ++routine)
    EXPECT(answer(routine) == expected[routine]);
}

int main(void) {
  if (!uses_pacga())
    read_key();
  for (int routine = 0; routine < ROUTINES; ++routine)
    expected[routine] = answer(routine);
  EXPECT(expected[0] && expected[1] && !expected[2] && expected[4] &&
         !expected[5]);
  handle(SIGTRAP, step, SA_SIGINFO);
  interrupt_each_step(run);
  EXPECT(breakpoint.hits > (uses_pacga() ? 50 : 250));
  EXPECT(!in_scalable);
  EXPECT(!exposed);
  return 0;
}
