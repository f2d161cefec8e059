// Where musl keeps the registers of x86-64: a part of libc_resumption.h.
#ifndef HAUBERK_LIBC_REGISTERS_H
#define HAUBERK_LIBC_REGISTERS_H

#define MUSL_JUMP_REGISTERS_SIZE 64

#ifndef __ASSEMBLER__

#include "guards/resumption.h"

struct __attribute__((may_alias)) jump_registers {
  uint64_t rbx, rbp, r12, r13, r14, r15, rsp, rip;
};

// Returns the place to which the buffer leads. It takes the buffer for no copy.
static inline uintptr_t read_jump_buffer(const void *buffer,
                                         struct resumption *saved) {
  const struct jump_registers *in = buffer;
  *saved = (struct resumption){in->rbx, in->rbp, in->r12, in->r13,
                               in->r14, in->r15, in->rsp, (uintptr_t)buffer};
  return in->rip;
}

// The buffer in which sigsetjmp will look for its parked words.
static inline const void *parking_of(const struct resumption *saved) {
  return (const void *)saved->rbx;
}

#endif
#endif
