// A line may give a C++ name: of a function, a method, an overload or a template.
// RUN: hauberk-c++ -O2 %s -o %t && %t | FileCheck %s --check-prefix=DIRTY
// RUN: sed -n 's|^// MODEL: ||p' %s > %t.models
// RUN: for flags in -O0 '-O2 -g' '-O2 -flto' '-O2 -save-temps=obj'; do \
// RUN:   hauberk-c++ -Werror $flags -fhauberk-models=%t.models %s -o %t && %t | FileCheck %s || exit 1; done
// RUN: nm %t | not grep _models
// DIRTY: 65 65 65 65 65 65 65, unrelated 65
// CHECK: 0 0 0 0 0 0 0, unrelated 65

// MODEL: version 1
// MODEL: pool_get app::Pool::take app::Pool::shared app::Pool::operator new[](size): allocates size
// MODEL: app::Pool::take(count, size): allocates count * size
// MODEL: app::Typed::get hidden(count): allocates count * 4

#include "testing.h"

#include <cstring>

static void *used_block() {
  static char Room[64];
  return OPAQUE(memset(Room, 'A', sizeof Room));
}

NOINLINE void *pool_get(size_t) { return used_block(); }

namespace {
NOINLINE void *hidden(int) { return used_block(); }
} // namespace

namespace app {
inline namespace v2 {
struct Pool {
  NOINLINE void *take(size_t) { return used_block(); }
  NOINLINE void *take(int, size_t) { return used_block(); }
  NOINLINE static void *shared(size_t) { return used_block(); }
  NOINLINE static void *operator new[](size_t) { return used_block(); }
};
} // namespace v2

template <typename T> struct Typed {
  T *get(int) { return static_cast<T *>(used_block()); }
};

NOINLINE void *pool_get(size_t) { return used_block(); }
} // namespace app

static int last(void *Block) { return static_cast<char *>(OPAQUE(Block))[31]; }

int main() {
  app::Pool Pool;
  printf("%d ", last(pool_get(32)));
  printf("%d ", last(hidden(8)));
  printf("%d ", last(Pool.take(32)));
  printf("%d ", last(Pool.take(4, 8)));
  printf("%d ", last(app::Pool::shared(32)));
  printf("%d ", last(new app::Pool[32]));
  printf("%d, ", last(app::Typed<int>().get(8)));
  printf("unrelated %d\n", last(app::pool_get(32)));
}
