// Limit: the caller moves a frame. Callbacks move with each call into unhardened
// code, but not from one to the next within it.
// RUN: echo 'void each(void (*f)(int), int n) { while (n--) f(n); }' > %t.c
// RUN: clang -O1 -c %t.c -o %t.o && hauberk-cc -O2 -fhauberk=max %s %t.o -o %t
// RUN: %t | FileCheck %s
// CHECK: one call: all
// CHECK: many calls: few
#include "shares.h"

void each(void (*callback)(int), int count);

static uintptr_t slots[TRIALS];
static int next;

static void note_slot(int index) {
  (void)index;
  slots[next++ % TRIALS] = (uintptr_t)return_slot();
}

int main(void) {
  each(note_slot, TRIALS);
  print_share("one call", count_commonest(slots));
  for (int trial = 0; trial < TRIALS; ++trial)
    each(note_slot, 1);
  print_share("many calls", count_commonest(slots));
}
