// The targets of jumps that are no function pointers.
// RUN: CORRUPT=target CASES='threaded indexed switch' each-level stops %t %s
// RUN: %if x86_64 %{ CORRUPT=buffer CASES=builtin each-level stops %t %s %}
#include "switch_table.h"

static void *program[3];
static const void *labels;
static uintptr_t planted;
static unsigned kind;

NOINLINE int victim_threaded(int loads) {
  if (loads) {
    program[0] = program[1] = &&add;
    program[2] = &&done;
    return 0;
  }
  int sum = 0;
  void **next = OPAQUE(&program[0]);
  goto **next++;
add:
  sum += 2;
  goto **next++;
done:
  return sum;
}

NOINLINE int victim_indexed(const long *next) {
  static const void *const table[] = {&&add, &&subtract, &&done};
  labels = table;
  int sum = 0;
  goto *table[*next++];
add:
  sum += 2;
  goto *table[*next++];
subtract:
  sum -= 3;
  goto *table[*next++];
done:
  return sum;
}

NEAR_SWITCH static int victim_switch(void) {
  switch (kind) {
  case 0:
    return (int)getegid() + 1;
  case 1:
    return getppid() + 2;
  case 2:
    return getpid() + 3;
  case 3:
    return (int)getuid() + 4;
  case 4:
    return (int)getgid() + 5;
#define CASE(n)                                                                \
  case n:                                                                      \
    return getpid() * (n);
    MORE_CASES(CASE)
  default:
    __builtin_unreachable();
  }
}

NEAR_SWITCH ANY_STACK_ALIGNMENT static void way_out(void) { marker(); }

// Clang has these only for x86-64.
#ifdef __x86_64__
NOINLINE void victim_builtin(void **buffer) { __builtin_longjmp(buffer, 1); }

NOINLINE void overwrite_buffer(void) {
  static void *buffer[5];
  if (__builtin_setjmp(buffer))
    return;
  poke(&buffer[1], ADDRESS_OF(marker));
  victim_builtin(buffer);
}
#else
#define overwrite_buffer() ((void)0)
#endif

int main(int count, char **words) {
  static long opcodes[] = {0, 1, 2};
  switch (words[count - 1][0]) {
  case 't':
    victim_threaded(OPAQUE(1));
    poke(&program[1], ADDRESS_OF(marker));
    return victim_threaded(OPAQUE(0));
  case 'i':
    victim_indexed(OPAQUE(&opcodes[0]));
    // A masked index may land on any entry. This one lands on the padding.
    static uintptr_t markers[4];
    uintptr_t index = ((uintptr_t)markers - (uintptr_t)labels) / 8 | 3;
    poke((const uintptr_t *)labels + index, ADDRESS_OF(marker));
    poke(&opcodes[1], index);
    return victim_indexed(OPAQUE(&opcodes[0]));
  case 's': {
    struct switch_table table = find_switch(ADDRESS_OF(victim_switch));
    poke(&planted, entry_for(table, table.start, ADDRESS_OF(way_out)));
    if (corrupting)
      kind = ((uintptr_t)&planted - table.start) / table.entry_size;
    return victim_switch();
  }
  default:
    overwrite_buffer();
    return 1;
  }
}
