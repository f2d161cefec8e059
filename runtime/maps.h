// Reads /proc/self/maps.
#ifndef HAUBERK_MAPS_H
#define HAUBERK_MAPS_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct mapping {
  uintptr_t start, end;
  uint64_t file_offset;
  char permissions[sizeof "rwxp"];
  char path[512]; // cut short if longer
};

typedef bool mapping_test(const struct mapping *, uintptr_t argument);

// Leaves the first mapping that passes the test in `found`.
bool __hauberk_find_mapping(mapping_test *test, uintptr_t argument,
                            struct mapping *found);

#pragma GCC visibility pop

#endif
