// A block that is freed seldom comes straight back, and blocks that follow each
// other are no fixed distance apart.
// RUN: hauberk-c++ -O2 %s -o %t && %t | FileCheck %s --check-prefix=DEFAULT
// RUN: hauberk-c++ -O2 -fhauberk=max %s -o %t && hauberk audit --require max %t
// RUN: %t > %t.out && %jemalloc %t >> %t.out
// RUN: hauberk-c++ -O2 -fhauberk=jitter -flto -static %s -o %t && %t >> %t.out
// RUN: not grep -v ': few' %t.out && test $(wc -l < %t.out) = 192

// DEFAULT: malloc(size), 24: all
// DEFAULT: malloc(size), 20000: all
// DEFAULT: operator new(size), 24: all
// DEFAULT: by_moving(size), 20000: all
// DEFAULT: distances: {{all|many}}
#include "allocator.h"
#include "shares.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <malloc.h>
#include <new>

constexpr std::align_val_t wide{64};
constexpr size_t largest = 300000;
static char text[largest];
static void *(*volatile pointer)(size_t) = malloc;

static void *by_posix_memalign(size_t size) {
  void *block = nullptr;
  return posix_memalign(&block, 64, size) ? nullptr : block;
}

// Of two small neighbours, the lower cannot grow in place.
static void *by_moving(size_t size) {
  void *one = OPAQUE(malloc(1)), *other = OPAQUE(malloc(1));
  void *higher = OPAQUE(std::max(one, other));
  void *block = realloc(std::min(one, other), size + 100);
  free(higher);
  return block;
}

template <typename Allocate, typename Free>
static void count_returns(const char *name, Allocate allocate, Free release) {
  for (const size_t size : {size_t{24}, size_t{20000}, largest}) {
    uintptr_t previous = 0;
    int hits = 0;
    for (int trial = -8; trial < TRIALS; ++trial) {
      void *block = allocate(size);
      const auto address = OPAQUE(reinterpret_cast<uintptr_t>(block));
      hits += trial >= 0 && address == previous;
      previous = address;
      release(block);
    }
    char what[100];
    snprintf(what, sizeof what, "%s, %zu", name, size);
    print_share(what, hits);
  }
}

#define TRY(allocation, release)                                               \
  count_returns(                                                               \
      #allocation, [](size_t size) -> void * { return allocation; },           \
      [](void *block) { release; })

int main() {
  memset(text, 'x', sizeof text - 1);
  TRY(malloc(size), free(block));
  TRY(pointer(size), free(block));
  TRY(calloc(size / 8, 8), free(block));
  TRY(realloc(OPAQUE(static_cast<void *>(nullptr)), size), free(block));
  TRY(reallocarray(nullptr, size / 8, 8), free(block));
  TRY(aligned_alloc(8, size), free(block));
  TRY(memalign(64, size), free(block));
  TRY(by_posix_memalign(size), free(block));
  TRY(strdup(text + largest - size), free(block));
  TRY(strndup(text, size), free(block));
  TRY(operator new(size), operator delete(block));
  TRY(operator new[](size), operator delete[](block));
  TRY(operator new(size, std::nothrow), operator delete(block));
  TRY(operator new[](size, std::nothrow), operator delete[](block));
  TRY(operator new(size, wide), operator delete(block, wide));
  TRY(operator new[](size, wide), operator delete[](block, wide));
  TRY(operator new(size, wide, std::nothrow), operator delete(block, wide));
  TRY(operator new[](size, wide, std::nothrow), operator delete[](block, wide));
  TRY(by_moving(size), free(block));
  static void *(*volatile new_pointer)(size_t) = operator new;
  TRY(new_pointer(size), operator delete(block));
  static void *(*volatile resize)(void *, size_t) = realloc;
  TRY(resize(nullptr, size), free(block));

  static uintptr_t distances[TRIALS];
  uintptr_t previous = 0;
  for (uintptr_t &distance : distances) {
    const auto address = OPAQUE(reinterpret_cast<uintptr_t>(malloc(700)));
    distance = address - previous;
    previous = address;
  }
  print_share("distances", count_commonest(distances));
}
