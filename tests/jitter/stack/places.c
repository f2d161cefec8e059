// The return slot and the locals move from one call to the next, and stay
// aligned, whatever the kind of call and of frame.
// RUN: hauberk-cc -O2 %s -o %t && %t | grep -c ': all' | grep -x 12
// RUN: for flags in '-O0 -fhauberk=max' '-O2 -fhauberk=max' '-O2 -fhauberk=jitter' \
// RUN:     '-O2 -fhauberk=max -flto' '-O2 -fhauberk=max -flto=thin'; do \
// RUN:   hauberk-cc $flags %s -o %t && %t | grep -c ': few' | grep -x 12 || exit; \
// RUN: done
#include "shares.h"

static uintptr_t slots[TRIALS], locals[TRIALS];

#define NOTE_PLACES(trial, alignment)                                          \
  _Alignas(alignment) volatile char local = 0;                                 \
  slots[trial] = (uintptr_t)return_slot();                                     \
  locals[trial] = OPAQUE((uintptr_t)&local);                                   \
  EXPECT(locals[trial] % (alignment) == 0)

struct arguments {
  long words[5];
};

NOINLINE void plain(int trial) { NOTE_PLACES(trial, 16); }

NOINLINE void on_stack(int trial, struct arguments arguments) {
  NOTE_PLACES(trial, 16);
  EXPECT(arguments.words[4] == trial);
}

NOINLINE void tail(int trial) { __attribute__((musttail)) return plain(trial); }

NOINLINE void from_aligned(int trial) {
  _Alignas(1024) volatile char local = 1;
  plain(trial);
  EXPECT(local == 1 && OPAQUE((uintptr_t)&local) % 1024 == 0);
}

#define REPEAT(call)                                                           \
  for (int trial = 0; trial < TRIALS; ++trial)                                 \
    (call);                                                                    \
  print_share(#call, count_commonest(slots));                                  \
  print_share(#call, count_commonest(locals))

NOINLINE void from_array(int length) {
  volatile char array[length];
  array[0] = 1;
  REPEAT(plain(trial));
  EXPECT(array[0] == 1);
}

int main(void) {
  void (*volatile pointer)(int) = plain;
  REPEAT(plain(trial));
  REPEAT(pointer(trial));
  REPEAT(on_stack(trial, (struct arguments){.words[4] = trial}));
  REPEAT(tail(trial));
  REPEAT(from_aligned(trial));
  from_array(OPAQUE(100));
}
