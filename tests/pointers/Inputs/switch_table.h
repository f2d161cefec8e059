// Finds the table of a function's first `switch`, in its machine code.
#ifndef SWITCH_TABLE_H
#define SWITCH_TABLE_H

#include "intruder.h"

// On arm64 an entry reaches only the next KiB. So the function with the switch,
// and after it the one to be reached, are marked with this. LTO orders them by
// name.
#define NEAR_SWITCH __attribute__((section(".text.switch"))) NOINLINE

// On arm64 a switch gets a table only with this many cases more.
#define MORE_CASES(CASE)                                                       \
  CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) CASE(13)

struct switch_table {
  uintptr_t start;
  size_t entry_size;
  uintptr_t base; // of the distances in the entries; 0 for the table itself
};

static inline struct switch_table find_switch(uintptr_t code) {
#ifdef __x86_64__
  // The first address that the function takes with `lea`.
  enum { MASK = 0xc7fffb, LEA_FROM_RIP = 0x058d48, SIZE = 7 };
  while ((peek((void *)code) & MASK) != LEA_FROM_RIP)
    ++code;
  return (struct switch_table){code + SIZE + (int)peek((void *)(code + 3)), 4,
                               0};
#else
  uintptr_t registers[32] = {0}, last = 0;
  for (;; code += 4) {
    uint32_t word = peek((void *)code), from = word >> 5 & 31, to = word & 31;
    if ((word & 0x1f000000) == 0x10000000) // adr, adrp
      registers[to] = last = adr_result(word, code);
    else if ((word & 0xffc00000) == 0x91000000) // add
      registers[to] = registers[from] + (word >> 10 & 0xfff);
    else if ((word & 0x3f200c00) == 0x38200800) // a load with an index
      return (struct switch_table){registers[from], 1 << (word >> 30), last};
  }
#endif
}

// The entry that leads to `target`, if the table starts at `start`.
static inline int entry_for(struct switch_table table, uintptr_t start,
                            uintptr_t target) {
  int distance = (int)(target - (table.base ? table.base : start));
  return table.entry_size == 4 ? distance : distance / 4;
}

#endif
