// Options that add to a function's entry or exits, or move its blocks.
// DEFINE: %{rare-x86_64} = -fbasic-block-sections=all -mno-red-zone -mcmodel=medium -Oz -fPIC \
// DEFINE:     -mspeculative-load-hardening -mtls-dialect=gnu2\ -fPIC -pg\ -mfentry -march=native \
// DEFINE:     -mindirect-branch-cs-prefix
// DEFINE: %{rare-aarch64} = -mbranch-protection=pac-ret+leaf+b-key -mcmodel=tiny -moutline -ffixed-x18 \
// DEFINE:     -mno-outline-atomics -mstrict-align -mno-omit-leaf-frame-pointer
// RUN: for option in -fpatchable-function-entry=5,2 \
// RUN:     %if x86_64 %{ -fcf-protection=full -mretpoline %} %else %{ -mbranch-protection=standard -Oz -fPIC %} \
// RUN:     %if thorough %{ %if x86_64 %{ %{rare-x86_64} %} %else %{ %{rare-aarch64} %} \
// RUN:     -fzero-call-used-regs=all -mstackrealign \
// RUN:     -fno-plt -fno-asynchronous-unwind-tables -fstack-protector-all \
// RUN:     -mharden-sls=all -Og -g -fno-pie\ -no-pie \
// RUN:     -finstrument-functions -pg -fprofile-instr-generate --coverage %}; do \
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
