// `log` reports a site once and goes on, and `silent` only kills.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: traced --on-violation log %t 2>&1 | FileCheck %s
// CHECK:      hauberk: unsigned system call getpid at {{.*}}planted{{.*}}: allowed
// CHECK-NEXT: hauberk: unsigned system call getpgid at {{.*}}: failed
// CHECK-NEXT: diverted
//
// RUN: bash -c 'traced --on-violation silent %t >%t.out 2>&1; kill -l $?' | grep -x KILL
// RUN: count 0 <%t.out
#include "tracing.h"

SITE(own_group, "xor %edi, %edi", "mov $" NUMBER(SYS_getpgid) ", %eax");

int main(void) {
  const char *planted = plant(SYSCALL_RET, 0, NULL);
  for (int round = 0; round < 3; ++round) {
    EXPECT(enter(planted, SYS_getpid, 0, 0, 0) == getpid());
    EXPECT(enter(past_constants(own_group), 0, getpid(), 0, 0) == -ENOSYS);
  }
  marker();
}
