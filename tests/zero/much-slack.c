// A block that shrinks and grows inside a large size class shows no old bytes.
// RUN: hauberk-cc -O2 %s -o %t && %t && preloaded libjemalloc.so.2 %t
// RUN: preloaded libtcmalloc_minimal.so.4 %t
// RUN: clang -O2 %s -o %t.plain && not preloaded libjemalloc.so.2 %t.plain
#include "testing.h"

#include <string.h>

static char *block;
static size_t size;

static void resize(size_t wanted) {
  char *resized = realloc(block, OPAQUE(wanted));
  EXPECT(resized);
  block = resized;
  for (const volatile char *at = block + size; at < block + wanted; ++at)
    EXPECT(!*at);
  memset(block, 1, size = wanted);
}

int main(void) {
  for (int round = 0; round < 3; ++round) {
    for (size_t wanted = 1050000; wanted < 1300000; wanted += 25000)
      resize(wanted);
    resize(1049000);
  }
  return 0;
}
