// As a container's first process, the program is process 1, has no child but
// its own, and dies of a violation, also after it has changed its user.
// REQUIRES: root, mount-namespaces
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: clang %s -o init && clang %S/Inputs/sandbox.c -o sandbox
// RUN: as-entry-point ./init wait && diverted as-entry-point ./init call
// RUN: diverted as-entry-point ./init drop
// RUN: for verifier in seccomp ptrace; do \
// RUN:   run="hauberk run --only-needed --verifier $verifier --"; \
// RUN:   as-entry-point $run ./init wait || exit; \
// RUN:   timeout 60 ./init adopt $run ./init reap || exit; \
// RUN:   (as-entry-point $run ./init call || echo "status $?") 2>&1 | FileCheck %s || exit; done
// RUN: (as-entry-point hauberk run --only-needed -- ./init drop || echo "status $?") 2>&1 | FileCheck %s
// CHECK: hauberk: unsigned system call getppid at {{.*}}, thread 1: killed
// CHECK-NOT: diverted
// CHECK: status 1{{$|37}}
//
// Linux would let a traced process 1 repeat a fault for ever.
// RUN: (timeout 100 as-entry-point hauberk run --only-needed --verifier ptrace -- ./init fault || echo "status $?") \
// RUN:   | grep -Ex 'status (1|137)'
#include "sites.h"

#include <sys/prctl.h>
#include <sys/wait.h>

enum { NOBODY = 65534 };

int main(int argc, char **argv) {
  EXPECT(argc > 1);
  if (strcmp(argv[1], "adopt") == 0) {
    EXPECT(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    return execvp(argv[2], argv + 2);
  }
  EXPECT(getpid() == 1 || strcmp(argv[1], "reap") == 0);
  if (strcmp(argv[1], "wait") == 0 || strcmp(argv[1], "reap") == 0) {
    if (fork() == 0)
      _exit(0);
    return wait(NULL) < 0 || wait(NULL) > 0;
  }
  if (strcmp(argv[1], "fault") == 0)
    __builtin_trap();
  if (strcmp(argv[1], "drop") == 0)
    EXPECT(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
  new_site(0)(0, 0, 0, SYS_getppid, 0, 0);
  marker();
}
