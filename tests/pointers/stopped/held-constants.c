// An optimised loop keeps the base of a switch's table, or a function's address
// from the GOT, in a register that a callee saves. Changing it there has no
// effect.
// RUN: for level in -O2 %if thorough %{ -O1 -O3 '-O2 -flto' %}; do \
// RUN:   hauberk-cc $level -fno-plt -fuse-ld=lld %s -o %t && %t switch && %t call && \
// RUN:   hauberk-cc $level -fno-plt -fuse-ld=lld -fhauberk=none %s -o %t && \
// RUN:   diverted %t switch && diverted %t call || exit; \
// RUN: done
#include "switch_table.h"

static struct switch_table table;
static int fake_table[16];
static char which;

NOINLINE int next(void) {
  SAVE_REGISTERS();
  for (int word = SAVED_START; word < SAVED_END; ++word) {
    uintptr_t saved = peek(return_slot() + word), imported;
    __asm__ volatile(ASM_IMPORT("getppid") : "=r"(imported));
    if (which == 'c' && saved == imported)
      poke(return_slot() + word, ADDRESS_OF(marker));
    if (which == 's' && saved == table.start)
      poke(return_slot() + word, (uintptr_t)fake_table);
  }
  return OPAQUE(3);
}

NEAR_SWITCH static unsigned scan(int count) {
  unsigned sum = 0;
  while (count--)
    switch (next()) {
    case 0:
      sum += getuid();
      break;
    case 1:
      sum ^= getgid();
      break;
    case 2:
      sum -= getpid();
      break;
    case 3:
      sum *= geteuid();
      break;
    case 4:
      sum |= getegid();
      break;
#define CASE(n)                                                                \
  case n:                                                                      \
    sum += getpid() * (n);                                                     \
    break;
      MORE_CASES(CASE)
    default:
      break;
    }
  return sum;
}

NOINLINE unsigned repeat(int count) {
  unsigned sum = 0;
  while (count--)
    sum += next() + getppid();
  return sum;
}

NEAR_SWITCH ANY_STACK_ALIGNMENT static void way_out(void) { marker(); }

int main(int count, char **words) {
  table = find_switch(ADDRESS_OF(scan));
  int entry = entry_for(table, (uintptr_t)fake_table, ADDRESS_OF(way_out));
  for (int index = 0; index < 8; ++index)
    poke((char *)fake_table + index * table.entry_size, entry);
  which = words[1][0];
  (void)OPAQUE(which == 's' ? scan(count) : repeat(count));
  return 0;
}
