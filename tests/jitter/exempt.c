// An exempt function's calls and allocations stay in place, and the audit names it.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t | grep -c ': few' | grep -x 2
// RUN: hauberk audit --require jitter %t | grep 'jitter  *yes'

// musl's malloc varies its blocks by itself.
// RUN: hauberk-cc -O2 -fhauberk=max -DATTRIBUTE %s -o %t && %t | %if glibc %{grep -c ': all' | grep -x 2%} %else %{grep 'frames: all'%}
// RUN: not hauberk audit --require max %t | FileCheck %s
// RUN: printf '[jitter]\nfun:subject\n' > %t.list
// RUN: hauberk-cc -O2 -fhauberk=max -fhauberk-ignorelist=%t.list -flto %s -o %t
// RUN: %t | %if glibc %{grep -c ': all' | grep -x 2%} %else %{grep 'frames: all'%}
// RUN: not hauberk audit --require max %t | FileCheck %s
// CHECK:      jitter partial
// CHECK-NEXT: off: 1
// CHECK-NEXT: subject
// CHECK:      required, but not met: jitter{{$}}

// RUN: hauberk-cc -O2 %s -o %t && not hauberk audit --require jitter %t
#include "shares.h"

#include <hauberk.h>

static uintptr_t slots[TRIALS], blocks[TRIALS];

NOINLINE static void note_slot(int trial) {
  slots[trial] = (uintptr_t)return_slot();
}

#ifdef ATTRIBUTE
HAUBERK_EXEMPT("jitter")
#endif
NOINLINE void subject(int trial) {
  note_slot(trial);
  void *block = OPAQUE(malloc(8));
  blocks[trial] = (uintptr_t)block;
  free(block);
}

int main(void) {
  SPILL();
  for (int trial = 0; trial < TRIALS; ++trial)
    behind_call(subject, trial);
  int repeats = 1;
  for (int trial = 1; trial < TRIALS; ++trial)
    repeats += blocks[trial] == blocks[trial - 1];
  print_share("frames", count_commonest(slots));
  print_share("blocks", repeats);
}
