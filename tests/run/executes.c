// A program with a site executes itself, which it finds through /proc, and then
// another program.
// REQUIRES: namespaces
// RUN: clang -static %s -o %t && hauberk run -- %t | FileCheck %s -DSELF=%t
// CHECK: [[SELF]]
// CHECK-NEXT: another

// Whole addresses do not survive that.
// RUN: refused '.*' hauberk run --bind-addresses -- /bin/sh -c 'exec /bin/true'
#include "testing.h"

int main(int argc, char **argv) {
  char path[4096] = "";
  EXPECT(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  if (argc == 1)
    return execl("/proc/self/exe", argv[0], "again", NULL);
  EXPECT(puts(path) >= 0 && fflush(stdout) == 0);
  return execl("/bin/echo", "echo", "another", NULL);
}
