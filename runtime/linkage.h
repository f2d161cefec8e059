// In a fixed-address program, a library function's address may be that of an
// entry in the program's linkage table.
#ifndef HAUBERK_LINKAGE_H
#define HAUBERK_LINKAGE_H

#include "arch_linkage.h"

INLINED uint64_t read_code(const void *unused, uintptr_t address,
                           size_t count) {
  (void)unused;
  uint64_t bytes = 0;
  __builtin_memcpy(&bytes, (const void *)address, count);
  return bytes;
}

// Where such an entry leads. Null for any other function.
static inline void *linked_function(void *function) {
  uintptr_t slot =
      function ? slot_of_entry(read_code, NULL, (uintptr_t)function) : 0;
  return slot ? *(void **)slot : NULL;
}

#endif
