// A program with a site executes itself, which it finds through /proc, and then
// another program.
// REQUIRES: namespaces
// RUN: clang -static %s -o %t && hauberk run -- %t | grep -Fx %t
// RUN: refused '.*' hauberk run --bind-addresses -- /bin/sh -c 'exec /bin/true'
#include "testing.h"

int main(int argc, char **argv) {
  char path[4096] = "";
  EXPECT(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  if (argc == 1)
    return execl("/proc/self/exe", argv[0], "again", NULL);
  return execlp("echo", "echo", path, NULL);
}
