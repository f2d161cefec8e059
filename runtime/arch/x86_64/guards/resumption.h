// The registers of x86-64 that a jump or a context brings back.
#ifndef HAUBERK_GUARDS_RESUMPTION_H
#define HAUBERK_GUARDS_RESUMPTION_H

#include <stdint.h>

// What a seal covers besides the program counter. guards/origins.h explains the
// last word.
struct __attribute__((aligned(16))) resumption {
  uint64_t rbx, rbp, r12, r13, r14, r15, rsp, origin;
};

static inline uintptr_t stack_pointer_of(const struct resumption *saved) {
  return saved->rsp;
}

#endif
