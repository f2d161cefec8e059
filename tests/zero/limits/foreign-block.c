// A limit: libc's own allocations are not zeroed.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -I%zero %s -o %t && env GLIBC_TUNABLES=glibc.malloc.tcache_count=0 %t | FileCheck %s
// CHECK: ours 0, libc's 190

#include "dirty.h"

int main(void) {
  dirty_heap('A');
  unsigned char *ours = malloc(120);
  // libc allocates this many bytes, and writes only the path.
  unsigned char *path = chdir("/") ? NULL : (unsigned char *)getcwd(NULL, 120);
  if (!path)
    return 1;
  printf("ours %d, libc's %d\n", ours[63], path[63]);
}
