// A limit: libc's own allocations are not zeroed.
// RUN: hauberk-cc -O2 -I%zero %s -o %t && env GLIBC_TUNABLES=glibc.malloc.tcache_count=0 %t | FileCheck %s
// CHECK: ours 0, libc's 190

#include "dirty.h"

int main(void) {
  FILE *input = fmemopen("a\n", 2, "r");
  dirty_heap('A');
  unsigned char *ours = malloc(120);
  char *line = NULL;
  size_t room = 0;
  if (getline(&line, &room, input) != 2 || room < 64)
    return 1;
  printf("ours %d, libc's %d\n", ours[63], (unsigned char)line[63]);
}
