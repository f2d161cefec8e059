// The reporter is detached and not dumpable. If it dies, unsigned calls still
// fail, and the program cannot take its place.
// RUN: clang %s -o %t && diverted %t
// RUN: cp %t %t.program && as-user %t.program %S/Inputs/with-dead-reporter -- 'with-dead-reporter ./*.program wait' | FileCheck %s
// CHECK: own session
// CHECK-NEXT: not dumpable
// CHECK-NEXT: outlives SIGTERM
// CHECK-NEXT: Function not implemented
#include "sites.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1) {
    EXPECT(puts("started") >= 0 && fflush(stdout) == 0 && getchar() == '\n');
    struct sock_filter ask = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    struct sock_fprog filter = {1, &ask};
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter) == -1 &&
           errno == EBUSY);
  }
  long result = new_site(0)(0, 0, 0, SYS_getppid, 0, 0);
  if (result < 0)
    return puts(strerror((int)-result)) < 0;
  marker();
}
