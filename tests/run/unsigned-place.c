// New code cannot make a call. What then happens is the user's choice.
// REQUIRES: namespaces
// RUN: clang %s -o %t && diverted %t
// RUN: refused getppid hauberk run -- %t | FileCheck %s -DPROGRAM=%t
// CHECK: getppid at /memfd:new-code (deleted)+0x10fe {{.*}} in [[PROGRAM]], thread

// The report is the same for a hardened program that is not dumpable.
// RUN: hauberk-cc -fhauberk=returns -fhauberk-undumpable %s -o %t.hardened
// RUN: refused getppid hauberk run -- %t.hardened | FileCheck %s -DPROGRAM=%t.hardened

// RUN: hauberk run --on-violation log -- %t 2>&1 | FileCheck %s --check-prefix=LOG
// LOG: hauberk: unsigned system call getppid {{.*}}: allowed
// LOG-NEXT: diverted

// The kernel's own signal is SIGSYS.
// RUN: bash -c 'ulimit -c 0; hauberk run --on-violation silent -- %t >%t.out 2>&1; kill -l $?' | grep -x SYS
// RUN: count 0 <%t.out
#include "sites.h"

int main(void) {
  raw_call *call = new_site(0x100);
  for (int i = 0; i < 1000; i++)
    EXPECT(call(0, 0, 0, SYS_getppid, 0, 0) == getppid());
  marker();
}
