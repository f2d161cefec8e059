// A site with a run-time number is signed for what its callers pass, in any
// module, and for what the user lists.
// RUN: %fresh
// RUN: clang -O2 %s -o program
// RUN: run-signed program
// RUN: grep 'run-time number; signed for getppid$' coverage
// RUN: grep 'calls syscall() with numbers that were not found' coverage
// RUN: not --crash run-signed program 102 2>&1 | grep '^hauberk:.*getuid'
// RUN: env SIGN=--allow=getuid run-signed program 102
//
// RUN: clang -O2 -static %s -o program && run-signed program
// RUN: env SIGN='--allow=all --deny=getgid' run-signed program 102
// RUN: grep 'getgid is denied; io_pgetevents has no room for a tag' coverage
// RUN: not --crash hauberk run --key key -- signed/program 104
#include "testing.h"

#include <sys/syscall.h>

int main(int count, char **arguments) {
  EXPECT(syscall(SYS_getppid) == getppid());
  if (count > 1)
    EXPECT(syscall(strtol(arguments[1], NULL, 0)) >= 0);
  return 0;
}
