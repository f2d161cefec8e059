// libc's syscall() is signed for the numbers that its callers can be shown to
// pass, and for those that the user lists.
// RUN: clang %s -o %t && diverted %t 110
// RUN: refused getppid hauberk run --only-needed -- %t 110
// RUN: diverted hauberk run --only-needed --allow getppid -- %t 110
// RUN: hauberk run --only-needed --verbose -- %t 186 2>&1 | FileCheck %s
// CHECK: libc.so.6
// CHECK: run-time number
// CHECK: diverted
#include "testing.h"

#include <sys/syscall.h>

int main(int argc, char **argv) {
  EXPECT(argc == 2 && syscall(SYS_gettid) == getpid());
  EXPECT(syscall(strtol(argv[1], NULL, 10)) > 0);
  marker();
}
