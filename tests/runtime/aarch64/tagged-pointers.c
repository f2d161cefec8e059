// The processor ignores the top byte of an address, and so does the tag store. A pointer stays valid
// through whichever address it is reached, copied or moved, and a wrong one stays invalid.
// RUN: clang -O2 %s -o %t.plain && %t.plain && diverted %t.plain slot && diverted %t.plain value
// RUN: for flags in -O0 -O2 '-O2 -DTHREADS' '-O2 -fhauberk=max'; do \
// RUN:   hauberk-cc $flags -fhauberk-strict %s -o %t && %t || exit; \
// RUN:   for case in slot value; do CORRUPT='function pointer' stopped %t $case || exit; done; \
// RUN: done
#include "../../pointers/Inputs/intruder.h"

#include <pthread.h>
#include <string.h>

typedef void hook(void);
struct row {
  hook *call;
  long number;
};
enum { ROWS = 600 };

static int calls;
static void count(void) { ++calls; }
static void count_twice(void) { calls += 2; }
static hook *unused_hook = marker;

NOINLINE static struct row *tagged(struct row *address, uintptr_t tag) {
  __asm__("bfi %0, %1, #56, #8" : "+r"(address) : "r"(tag));
  return address;
}

NOINLINE static void fill(struct row *rows, int size) {
  for (int i = 0; i < size; ++i)
    rows[i].call = i % 3 ? count : count_twice;
}

NOINLINE static void call_all(struct row *rows, int size) {
  calls = 0;
  for (int i = 0; i < size; ++i)
    rows[i].call();
  EXPECT(calls == size + (size + 2) / 3);
}

NOINLINE static void copy_one(struct row *to, const struct row *from) {
  *to = *from;
}

#ifdef THREADS
static void *idle(void *argument) { return argument; }
#endif

static void move_around(struct row *first, struct row *second, int size) {
  fill(tagged(first, 0x80), size);
  call_all(first, size);
  call_all(tagged(first, 0x13), size);
  memcpy(tagged(second, 0xff), tagged(first, 0x7f), size * sizeof *first);
  call_all(tagged(second, 1), size);
  // The ranges overlap, whichever address is the greater number.
  memmove(tagged(first + 1, 1), tagged(first, 2), size * sizeof *first);
  call_all(first + 1, size);
  memmove(tagged(first, 2), tagged(first + 1, 1), size * sizeof *first);
  call_all(first, size);
  copy_one(tagged(second + size, 0xa5), tagged(first, 0x5a));
  call_all(second + size, 1);
}

// An allocator that tags its blocks.
static struct row arena[4][ROWS];
NOINLINE void *realloc_in_arena(void *block, size_t size) {
  static int next;
  ++next;
  struct row *fresh = tagged(arena[next], 0x30 + next);
  for (size_t i = 0; block && i < size / 8; ++i)
    poke((char *)fresh + 8 * i, peek((char *)block + 8 * i));
  return fresh;
}
void *__hauberk_resize(void *resize, size_t size, void *block, long, long, long,
                       long) __attribute__((weak));

static void resize(int size) {
  static struct row old[ROWS];
  fill(old, size);
  size_t bytes = size * sizeof *old;
  if (__hauberk_resize)
    call_all(__hauberk_resize((void *)realloc_in_arena, bytes,
                              tagged(old, 0x42), (long)bytes, 0, 0, 0),
             size);
}

NOINLINE static void receive(hook *call) { call(); }

int main(int argc, char **argv) {
#ifdef THREADS
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, idle, NULL) == 0);
#endif
  struct row *first = calloc(ROWS + 1, sizeof *first);
  struct row *second = calloc(ROWS + 1, sizeof *second);
  static const int sizes[] = {1, 5, 40, ROWS};
  for (int i = 0; i < 4; ++i)
    move_around(first, second, sizes[i]);
  resize(4);
  resize(ROWS);

  uintptr_t target = peek((void *)&unused_hook);
  if (argc > 1 && argv[1][0] == 's') {
    poke(first, target);
    call_all(tagged(first, 0x80), 1);
  } else if (argc > 1) {
    // A jump ignores that byte too, so this is no harmless garbage to pass on.
    poke(first, target | UINT64_C(0x5a) << 56);
    ((void (*)(hook *))OPAQUE(receive))(first->call);
  }
  return 0;
}
