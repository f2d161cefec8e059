// The same for the loads of the guard word, the comparison and the report: of a cookie, and of the
// canaries of clang and GCC.
//
// RUN: %fresh
// DEFINE: %{build} = -O2 -shared -fPIC %s -o file
// DEFINE: %{steps} = 'ldr\sx\d+, \[x\d+(, #\d{3,})?\]|^cmp\sx|^subs|fail'
// RUN: hauberk-cc -fhauberk=cookies %{build} && spoil-steps.py file cookies %{steps}
// RUN: hauberk-cc -fhauberk=baseline %{build} && spoil-steps.py file canary %{steps}
// RUN: gcc -fstack-protector-strong %{build} && spoil-steps.py file canary '^subs|bl.*fail'
#include "../Inputs/copies.h"

int use(void *);

#define GUARDED(n)                                                             \
  int guarded_##n(void) {                                                      \
    char text[32];                                                             \
    return use(text) + 0##n;                                                   \
  }
SIXTEEN(GUARDED, 0)
