// A program's own malloc, whose calloc is built on it and which has no malloc_usable_size.
// RUN: for flags in -O0 -O2 '-O2 -flto' '-O2 -fhauberk=zero -static' '-O2 -no-pie -fno-pic'; do \
// RUN:   hauberk-cc $flags -fno-builtin-malloc -fno-builtin-calloc %s -o %t && %t | FileCheck %s || exit 1; done
// RUN: hauberk-cc -fhauberk=none %s -o %t && %t | FileCheck %s --check-prefix=PLAIN
// CHECK: small 0, large 0, calloc 0, kept 7, tail 0
// CHECK: in place 1, kept 8, tail 0; libc's block keeps 99, tail 0
// PLAIN: small 65, large 65, calloc 0, kept 7, tail 65
// PLAIN: in place 1, kept 8, tail 65; libc's block keeps 99, tail 65

#define _GNU_SOURCE 1
#include "testing.h"

#include <string.h>

static _Alignas(16) char arena[4 << 20];
static size_t used;

NOINLINE void *malloc(size_t size) {
  size_t room = (size + 31) & ~(size_t)15;
  char *block = memset(arena + used, 'A', room);
  used += room;
  memcpy(block, &size, sizeof size);
  return block + 16;
}

NOINLINE static void *cleared(size_t size) {
  return memset(OPAQUE(malloc(size)), 0, size);
}

NOINLINE void *calloc(size_t count, size_t size) {
  return cleared(count * size);
}

NOINLINE void *realloc(void *block, size_t size) {
  size_t old = 0;
  if (block)
    memcpy(&old, (char *)block - 16, sizeof old);
  if (block && (size + 15) / 16 == (old + 15) / 16) {
    memcpy((char *)block - 16, &size, sizeof size);
    return block;
  }
  return memcpy(malloc(size), block ? block : "", old < size ? old : size);
}

NOINLINE void free(void *block) { (void)block; }

int main(void) {
  size_t large = OPAQUE(1 << 20);
  char *small = OPAQUE(malloc(20)), *big = OPAQUE(malloc(large)),
       *clear = OPAQUE(calloc(1, large));
  small[0] = 7;
  int last = (unsigned char)small[19];
  char *grown = OPAQUE(realloc(small, 100));
  printf("small %d, large %d, calloc %d, kept %d, tail %d\n", last,
         big[large - 1], clear[large - 1], grown[0], grown[99]);

  grown[99] = 8;
  char *same = OPAQUE(realloc(OPAQUE(grown), 112));
  char *text = NULL;
  EXPECT(asprintf(&text, "%s", "abc") == 3);
  text = OPAQUE(realloc(text, 300));
  printf("in place %d, kept %d, tail %d; libc's block keeps %d, tail %d\n",
         same == grown, same[99], same[100], text[2], text[299]);
}
