// The untouched pages of a large block stay untouched, and used ones are zeroed all the same.
// RUN: for flags in -O0 -O2 '-O2 -static' '-O2 -fhauberk=max'; do \
// RUN:   hauberk-c++ $flags %s -o %t && %t || exit 1; done
// RUN: hauberk-c++ -O2 -fhauberk=none %s -o %t && not %t 2>&1 | FileCheck %s
// CHECK: isZero

#include "testing.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <malloc.h>
#include <sys/resource.h>

constexpr size_t MiB = 1 << 20;

static bool isZero(const char *block, size_t size) {
  return std::all_of(block, block + size, [](char byte) { return !byte; });
}

static char *opaque(void *block) { return OPAQUE(static_cast<char *>(block)); }

/// Leaves a free block that is dirty, but for a clean stretch at its start.
static void dirty(size_t size) {
  char *block = opaque(malloc(size));
  memset(block, 0, size / 4);
  memset(block + size / 4, 'A', size - size / 4);
  free(opaque(block));
}

int main() {
  size_t huge = OPAQUE(256 * MiB);
  char *fromMalloc = opaque(malloc(huge)), *fromNew = opaque(new char[huge]);
  char *grown = opaque(realloc(opaque(malloc(100)), huge));
  char *aligned = opaque(aligned_alloc(4096, huge));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  EXPECT(usage.ru_maxrss < 64L * 1024);
  EXPECT(!fromMalloc[huge - 1] && !fromNew[huge - 1] && !grown[huge - 1] &&
         !aligned[huge - 1]);
  EXPECT(!opaque(malloc(OPAQUE(SIZE_MAX / 2))));

  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 512 * MiB);
  size_t size = OPAQUE(MiB + 123);
  dirty(8 * size);
  EXPECT(isZero(opaque(new char[4 * size]), 4 * size));
  EXPECT(isZero(opaque(malloc(size)), size));
  EXPECT(isZero(opaque(realloc(opaque(malloc(8)), size)), size));
}
