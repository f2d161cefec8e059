// Options that add to a function's entry or exits, or move its blocks.
// RUN: for option in -fcf-protection=full -fpatchable-function-entry=5,2 -mretpoline \
// RUN:     %if thorough %{ -fzero-call-used-regs=all -fbasic-block-sections=all -mno-red-zone -mstackrealign \
// RUN:     -fno-plt -fno-asynchronous-unwind-tables -fstack-protector-all -mcmodel=medium \
// RUN:     -mharden-sls=all -mspeculative-load-hardening -Oz -Og -g -fno-pie\ -no-pie \
// RUN:     -mtls-dialect=gnu2\ -fPIC -fPIC -finstrument-functions -pg\ -mfentry -pg \
// RUN:     -fprofile-instr-generate --coverage -march=native -mindirect-branch-cs-prefix %}; do \
// RUN:   echo $option; rm -rf %t.d; mkdir %t.d; cd %t.d; \
// RUN:   hauberk-cc -fhauberk-verify -O2 $option %s -o program || exit; \
// RUN:   ./program || exit; \
// RUN:   stopped ./program 0 && stopped ./program 1 || exit; \
// RUN: done
// RUN: clang -O2 %s -o %t && diverted %t 1
#include "testing.h"

_Thread_local int calls;

NOINLINE int victim(int call, int corrupt) {
  ++calls;
  if (call)
    opaque_call();
  if (corrupt)
    *return_slot() = (void *)marker;
  return call;
}

NOINLINE int leaf(volatile int *value) { return ++*value; }

int main(int argc, char **argv) {
  if (argc > 1)
    return 1 + victim(argv[1][0] - '0', 1);
  EXPECT(victim(0, 0) == 0 && victim(1, 0) == 1 && leaf(&calls) == 3);
  return 0;
}
