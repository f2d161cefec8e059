// The tags fit in the 8 MiB that a process may lock by default.
// REQUIRES: !qemu-user
// RUN: hauberk-cc -O2 %s -o %t && %t current && %t future
#include "handlers.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { LIMIT = 8 << 20, NOBODY = 65534, BLOCKS = 8, LARGE = 500000 };

int main(int argc, char **argv) {
  EXPECT(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0);
  EXPECT(getuid() != 0 || setuid(NOBODY) == 0);
  EXPECT(mlockall(MCL_FUTURE | (argv[argc - 1][0] == 'c' ? MCL_CURRENT : 0)) ==
         0);
  EXPECT(mmap(NULL, LIMIT + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
         MAP_FAILED);

  static struct small *blocks[BLOCKS];
  for (int i = 0; i < BLOCKS; ++i) {
    size_t count = i % 2 ? LARGE / sizeof **blocks : 1;
    blocks[i] = malloc(count * sizeof **blocks);
    EXPECT(blocks[i]);
    for (size_t at = 0; at < count; at += 8)
      blocks[i][at].run = one;
    *(volatile handler *)&blocks[i]->run = two;
    EXPECT(through(&blocks[i]->run) == 2);
  }
  volatile handler local = one;
  return local(0) != 1;
}
