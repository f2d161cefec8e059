// A daemon outlives the command, does not keep its caller's pipe open, and is
// still bound. Its violation goes to its own standard error.
// REQUIRES: namespaces
// RUN: rm -rf %t && mkdir %t && cd %t && clang %s -o daemon && mkfifo go log
// RUN: ./daemon 2>&1 | count 0 && echo >go && grep -x diverted log
// RUN: hauberk run -- ./daemon 2>&1 | count 0 && echo >go && cat log >said
// RUN: grep 'hauberk: unsigned system call getppid .*: killed' said && count 1 <said
#include "sites.h"

int main(void) {
  EXPECT(daemon(1, 0) == 0);
  alarm(60);
  EXPECT(freopen("go", "r", stdin) && getchar() == '\n');
  EXPECT(freopen("log", "w", stdout) &&
         dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
  new_site(0)(0, 0, 0, SYS_getppid, 0, 0);
  marker();
}
