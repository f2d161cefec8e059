// RUN: each-level runs %t %s
// RUN: each-level runs %t %s -fno-builtin -D_FORTIFY_SOURCE=3 -w
#define _GNU_SOURCE 1
#include "handlers.h"

#include <string.h>
#include <sys/mman.h>

struct __attribute__((packed)) packed {
  char first;
  handler run;
};

enum { COUNT = 300, LARGE = 1 << 22 };
void *(*volatile resize)(void *, size_t) = realloc;
void *(*volatile copy_bytes)(void *, const void *, size_t) = memcpy;

static void fill(struct small *items) {
  for (int i = 0; i < COUNT; ++i)
    items[i] = (struct small){i * 7 % COUNT, i * 7 % COUNT % 2 ? two : one};
}

NOINLINE static void check(const struct small *items) {
  for (int i = 0; i < COUNT; ++i)
    EXPECT(items[i].run(0) == 1 + items[i].key % 2);
}

// It calls through the elements while they are being sorted.
static int by_result(const void *a, const void *b) {
  return ((const struct small *)a)->run(0) - ((const struct small *)b)->run(0);
}

int main(void) {
  static struct small first[COUNT + 1], second[COUNT];
  static char bytes[sizeof second + 3];
  size_t size = OPAQUE(sizeof second);
  fill(first);
  memmove(first + 1, first, size);
  check(first + 1);
  memmove(first, first + 1, size);
  check(first);
  memcpy(bytes + 3, first, size);
  mempcpy(second, bytes + 3, size);
  check(second);

  qsort(second, COUNT, sizeof *second, by_result);
  check(second);
#ifdef __GLIBC__ // whose sort is stable too
  for (int i = 0; i < COUNT; ++i)
    printf("%ld\n", second[i].key);
#endif

  static struct small *block;
  block = copy_bytes(malloc(size), first, size);
  check(block = resize(block, LARGE));
  check(block = reallocarray(block, 4, LARGE));
  check(block = realloc(block, size));

  struct small *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fill(mapped);
  check(mremap(mapped, size, LARGE, MREMAP_MAYMOVE));

  static struct packed odd[3];
  odd[0].run = two;
  memcpy(&odd[1], &odd[0], sizeof *odd);
  odd[2] = odd[1];
  opaque_call();
  EXPECT(odd[2].run(0) == 2);
  return 0;
}
