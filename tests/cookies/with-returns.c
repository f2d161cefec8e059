// Under `returns`, the canary is left out where all that it would guard is proved to stay in bounds.
// RUN: hauberk-cc -O2 -S %s -o - | FileCheck %s --check-prefixes=CHECK,DROPPED
// RUN: hauberk-cc -O2 -S -fhauberk=baseline %s -o - | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: hauberk-cc -O2 -S -fstack-protector-all %s -o - | FileCheck %s --check-prefixes=CHECK,KEPT

// CHECK-LABEL: {{^}}in_bounds:
// DROPPED-NOT: {{%fs:40|__stack_chk_guard}}
// KEPT: {{%fs:40|__stack_chk_guard}}
int in_bounds(unsigned index) {
  volatile char buffer[16] = {0};
  buffer[index % 16] = 1;
  return buffer[3];
}

// CHECK-LABEL: {{^}}may_overflow:
// CHECK: {{%fs:40|__stack_chk_guard}}
int may_overflow(unsigned index) {
  volatile char buffer[16] = {0};
  buffer[index] = 1;
  return buffer[3];
}
