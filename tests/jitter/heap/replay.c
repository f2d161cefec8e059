// A freed object's function pointer is put back with its tag, at its address,
// once another object has been allocated.
// RUN: hauberk-cc -O2 -I%root -I%root/runtime -I%root/runtime/arch/$PROCESSOR %s -o %t
// RUN: %t | grep 'replays: all' && %jemalloc %t | grep 'replays: all'
// RUN: hauberk-cc -O2 -I%root -I%root/runtime -I%root/runtime/arch/$PROCESSOR -fhauberk=max %s -o %t
// RUN: %t | grep 'replays: few' && %jemalloc %t | grep 'replays: few'
// RUN: hauberk audit --require max %t
#include "allocator.h"
#include "shares.h"

#include "pointers/store.h"

struct object {
  long data[3];
  int (*run)(void);
};

static int earlier(void) { return 1; }
static int later(void) { return 0; }

NOINLINE static struct object *create(int (*run)(void)) {
  struct object *object = malloc(sizeof *object);
  EXPECT(object);
  object->run = run;
  return object;
}

NOINLINE static int use_and_free(struct object *object) {
  int result = object->run();
  free(object);
  return result;
}

NOINLINE static int trial(void) {
  struct object *object = create(earlier);
  volatile any_word *slot = OPAQUE((void *)&object->run);
  uint64_t value = *slot;
  uint64_t tag = *__hauberk_find_entry(POINTER_PLANE, (uintptr_t)slot);
  use_and_free(object);

  object = create(later);
  *slot = value;
  *__hauberk_make_entry(POINTER_PLANE, (uintptr_t)slot) = tag;
  return use_and_free(object);
}

int main(void) {
  int hits = 0;
  for (int i = 0; i < TRIALS; ++i)
    hits += trial();
  print_share("replays", hits);
}
