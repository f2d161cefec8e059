// Breakpoints, arguments, backtraces, finish and step are as in a plain build.
// RUN: for level in -O0 -O2; do \
// RUN:   hauberk-cc -g $level %s -o %t || exit; \
// RUN:   gdb -nx -batch -ex 'break sometimes' -ex 'break innermost' -ex run -ex continue \
// RUN:     -ex backtrace -ex finish -ex continue %t | FileCheck %s || exit; \
// RUN: done
// CHECK: Breakpoint 1, sometimes (call=1)
// CHECK: #0 innermost ()
// CHECK-NEXT: #1 {{.*}} in aligned ()
// CHECK-NEXT: #2 {{.*}} in sometimes (
// CHECK-NEXT: #3 {{.*}} in signs ()
// CHECK-NEXT: #4 {{.*}} in main ()
// CHECK: Value returned is $1 = 0
// CHECK: exited normally

// DEFINE: %{steps} = -g %s -o %t && gdb -nx -batch -ex 'break innermost' -ex run \
// DEFINE:   -ex step -ex step -ex step -ex step -ex step -ex step %t | grep -E '^[0-9]+\s'
// RUN: clang %{steps} > %t.plain && test $(wc -l < %t.plain) = 7
// RUN: hauberk-cc %{steps} | diff %t.plain -
#include "chain.h"

NOINLINE int helper(int value) {
  opaque_call();
  return value;
}

NOINLINE int innermost(void) {
  int value = helper(0);
  value += helper(0);
  return value;
}
