// The registers of arm64 that a jump or a context brings back.
#ifndef HAUBERK_GUARDS_RESUMPTION_H
#define HAUBERK_GUARDS_RESUMPTION_H

#include <stdint.h>

enum {
  ARGUMENT_REGISTERS = 8,
  FIRST_KEPT = 19,
  KEPT_REGISTERS = 11,
  LINK_REGISTER = 30,
  FIRST_KEPT_VECTOR = 8,
  KEPT_VECTORS = 8,
};

// What a seal covers besides the program counter. guards/origins.h explains the
// origin.
struct __attribute__((aligned(16))) resumption {
  uint64_t kept[KEPT_REGISTERS]; // x19 to x29
  uint64_t x30, sp, origin;
  uint64_t vectors[KEPT_VECTORS]; // d8 to d15
};

static inline uintptr_t stack_pointer_of(const struct resumption *saved) {
  return saved->sp;
}

#endif
