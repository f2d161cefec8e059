// Pointers that are there from the start, also before constructors and in each
// new thread.
// RUN: each-level runs %t %s -pthread
// RUN: each-level runs %t %s -pthread -fhauberk-strict
// RUN: NO_AUDIT=1 each-level runs %t %s -pthread -static -Wl,--gc-sections -fdata-sections
// RUN: hauberk-cc -O2 -fuse-ld=bfd -Wl,--gc-sections -fdata-sections -no-pie %s -o %t && %t
// RUN: hauberk-cc -O2 -fuse-ld=gold -Wl,--gc-sections -fdata-sections -fPIC %s -o %t && %t
#include "handlers.h"

#include <pthread.h>

struct flexible {
  int count;
  struct small items[];
} flexible = {2, {{1, one}, {2, two}}};

struct tagged {
  int tag;
  union {
    long number;
    void (*other)(void);
    struct small inner;
  };
} tagged = {1, .inner = {1, two}};

struct bits {
  unsigned : 3, flag : 1;
  handler run[3];
} bits = {1, {[2] = two}};

const struct small constant[] = {{1, one}, {2, two}};
struct small *literal = &(struct small){1, two};
_Thread_local struct small local = {1, one};
__attribute__((weak)) handler replaceable = one;
__attribute__((weak)) int absent(int);
handler maybe = absent;

static void *check(void *unused) {
  static handler kept = two;
  EXPECT(through(&kept) == 2 && through(&flexible.items[1].run) == 2);
  EXPECT(through(&tagged.inner.run) == 2 && through(&bits.run[2]) == 2);
  EXPECT(constant[OPAQUE(1)].run(0) == 2 && through(&literal->run) == 2);
  EXPECT(through(&replaceable) == 1 && !maybe);
  EXPECT(through(&local.run) == 1);
  local.run = two;
  return unused;
}

static void early(void) { EXPECT(through(&replaceable) == 1); }
__attribute__((section(".preinit_array"),
               used)) static void (*entry)(void) = early;

int main(void) {
  check(NULL);
  for (int i = 0; i < 3; ++i) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, check, NULL) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
  }
  EXPECT(through(&local.run) == 2);
  return 0;
}
