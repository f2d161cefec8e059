// Ways in which a program reads or measures its own code. The link keeps one,
// as `chosen`. See ../binary/own-code.test.
#include "testing.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#define CASE(name) __attribute__((noinline)) long case_##name(void)
#define HELPER __attribute__((noinline))
#define BYTES(function) ((const unsigned char *)(function))
#define WORD(address) (*(const volatile long *)(address))

int first(int), between(int), second(int);
long chosen(void), sum_in_library(const void *, size_t);
extern const unsigned char __executable_start[], etext[];

struct range {
  const unsigned char *start, *end;
};

volatile size_t size = 200;
const unsigned char *volatile pointer = BYTES(first), *volatile stored;
int (*const table[])(int) = {first, between, second};
int (*const sparse[])(int) = {NULL, first, between, second};
struct range whole = {BYTES(first), BYTES(second)};

HELPER long hash(const unsigned char *bytes, size_t count) {
  unsigned long sum = 0;
  while (count--)
    sum = (sum * 31) + *bytes++;
  return (long)sum;
}
HELPER long hash_range(const struct range *it) { return hash(it->start, size); }
HELPER const unsigned char *get(void) { return OPAQUE(BYTES(first)); }
HELPER const unsigned char *relay(void) { return get(); }
HELPER const unsigned char *after(const unsigned char *at) { return at + 40; }
HELPER void store(void) { stored = BYTES(first); }

CASE(word) { return WORD(BYTES(first) + 60); }
CASE(pointer) { return WORD(pointer + 40); }
CASE(table) { return WORD(BYTES(table[size % 3]) + 32); }
CASE(sparse_table) { return WORD(BYTES(sparse[size % 4 | 1]) + 32); }
long (*hasher)(const unsigned char *, size_t) = hash;
CASE(callback) { return hasher(BYTES(first), size) + 1; }
CASE(result) { return WORD(after(get())); }
CASE(relayed) { return WORD(relay() + 40); }
CASE(named) { return WORD(BYTES(dlsym(RTLD_DEFAULT, "between")) + 40); }
// NOLINTNEXTLINE(clang-analyzer-security.PointerSub): on purpose
CASE(distance) { return BYTES(second) - BYTES(first); }
CASE(distance_in_data) { return OPAQUE(&whole)->end - pointer; }
CASE(range) {
  const unsigned char *at = dlsym(RTLD_DEFAULT, "between");
  return (BYTES(first) <= at && at < BYTES(second)) + at[40];
}
CASE(loop) {
  long sum = 0;
  for (const unsigned char *at = BYTES(first); at < BYTES(second); ++at)
    sum += *at;
  return sum;
}
CASE(index) {
  long sum = 0;
  for (size_t at = 0; at < size; ++at)
    sum += BYTES(first)[at];
  return sum;
}
CASE(hash) { return hash(BYTES(first), size); }
CASE(memcpy) {
  static unsigned char copy[200];
  return hash(memcpy(copy, BYTES(first), size), sizeof copy);
}
CASE(fwrite) { return (long)fwrite(BYTES(first), 1, size, stdout); }
CASE(library) { return sum_in_library(BYTES(first), 200); }
CASE(global) {
  store();
  return hash(stored, size);
}
CASE(local_record) {
  struct range range = {BYTES(first), BYTES(second)};
  return hash_range(&range);
}
CASE(global_record) { return hash_range(&whole); }
CASE(heap_record) {
  struct range *range = malloc(sizeof *range);
  range->start = BYTES(first);
  range->end = BYTES(second);
  long sum = hash_range(range);
  free(range);
  return sum;
}

// All of the code would have to stay.
// NOLINTNEXTLINE(clang-analyzer-security.PointerSub): on purpose
CASE(all) { return hash(__executable_start, etext - __executable_start); }
extern const unsigned char _init[];
CASE(from_the_start) { return hash(_init, size * 20); }
CASE(past_the_header) {
  return hash(OPAQUE(BYTES(__executable_start)) + 4096, size * 20);
}
// The control, and a limit: arithmetic hides the address.
CASE(hidden) {
  uintptr_t key = OPAQUE((uintptr_t)3);
  return hash(BYTES(OPAQUE((uintptr_t)first ^ key) ^ key), size);
}

int main(void) { printf("%ld\n", chosen()); }
