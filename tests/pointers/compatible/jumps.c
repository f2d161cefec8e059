// What programs do with the addresses of labels, and with __builtin_setjmp.
// RUN: each-level runs %t %s
#include "testing.h"

#include <string.h>

NOINLINE int relative(const unsigned char *next) {
  // NOLINTNEXTLINE(bugprone-narrowing-conversions): as such tables are written
  static const int offsets[] = {0, &&twice - &&add, &&done - &&add};
  int sum = 1;
  goto *(&&add + offsets[*next++]);
add:
  sum += 3;
  goto *(&&add + offsets[*next++]);
twice:
  sum *= 2;
  goto *(&&add + offsets[*next++]);
done:
  return sum;
}

static const void *const *exported;

// Its callers translate their opcodes with its table.
NOINLINE int threaded(const void **next) {
  static const void *const table[] = {&&add, &&twice, &&done};
  if (!next) {
    exported = table;
    return 0;
  }
  int sum = 1;
  goto **next++;
add:
  sum += *next == &&twice ? 30 : 3;
  goto **next++;
twice:
  sum *= 2;
  goto **next++;
done:
  return sum;
}

NOINLINE int resume(void **state) {
  if (*state)
    goto **state;
  *state = &&second;
  return 1;
second:
  *state = &&third;
  return 2;
third:
  return 3;
}

// Clang has these only for x86-64.
#ifdef __x86_64__
NOINLINE void leave(void **buffer) {
  void *copy[5];
  memcpy((void *)copy, (void *)buffer, sizeof copy);
  __builtin_longjmp(OPAQUE(&copy[0]), 1);
}

NOINLINE void come_back(void) {
  void *buffer[5];
  if (!__builtin_setjmp(buffer))
    leave(buffer);
}
#else
#define come_back() ((void)0)
#endif

int main(void) {
  static const unsigned char opcodes[] = {0, 1, 0, 0, 1, 2};
  const void *code[sizeof opcodes];
  threaded(NULL);
  for (size_t index = 0; index < sizeof opcodes; ++index)
    code[index] = exported[opcodes[index]];
  printf("%d %d\n", relative(OPAQUE(&opcodes[0])), threaded(code));

  void *state = NULL;
  for (int round = 0; round < 4; ++round)
    printf("%d\n", resume(&state));
  come_back();
  puts("back");
}
