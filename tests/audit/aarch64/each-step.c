// No step of `returns` can be left out, and none of its branches inverted, without a finding.
//
// RUN: %fresh
// RUN: for flags in '' -fhauberk=returns,jitter '-fomit-frame-pointer -mbranch-protection=standard'; do \
// RUN:   hauberk-cc -O2 $flags -shared -fPIC %s -o file && \
// RUN:   spoil-steps.py file returns \
// RUN:     '^(?!ldp|stp\sx29|str\sx30|ldr\sx30, \[sp\],|sub\ssp).*(x27|x28|x30|x14|x15|hauberk_(spill|fill|fail))|cmp\ssp, x29' || exit; \
// RUN: done
#include "../Inputs/copies.h"

int use(void *);

#define MAC(n)                                                                 \
  int mac_##n(void *given) { return use(given) + 1; }
COPIES(MAC)

// It has a frame, and so stores its return address, but calls nothing.
#define HOLDS(n)                                                               \
  void *holds_##n(int *out) {                                                  \
    *out = 1;                                                                  \
    __asm__ volatile("" ::: "x30", "memory");                                  \
    return 0;                                                                  \
  }
COPIES(HOLDS)

#define VARIABLE(n)                                                            \
  __attribute__((no_stack_protector)) int variable_##n(long size) {            \
    return use(__builtin_alloca(size)) + 1;                                    \
  }
COPIES(VARIABLE)
