// Where musl keeps the registers of arm64: a part of libc_resumption.h.
#ifndef HAUBERK_LIBC_REGISTERS_H
#define HAUBERK_LIBC_REGISTERS_H

#define MUSL_JUMP_REGISTERS_SIZE 176

#ifndef __ASSEMBLER__

#include "guards/resumption.h"

struct __attribute__((may_alias)) jump_registers {
  uint64_t kept[KEPT_REGISTERS], x30, unused, sp, vectors[KEPT_VECTORS];
};

// Returns the place to which the buffer leads. It takes the buffer for no copy.
static inline uintptr_t read_jump_buffer(const void *buffer,
                                         struct resumption *saved) {
  const struct jump_registers *in = buffer;
  for (int i = 0; i < KEPT_REGISTERS; ++i)
    saved->kept[i] = in->kept[i];
  saved->x30 = in->x30;
  saved->sp = in->sp;
  saved->origin = (uintptr_t)buffer;
  for (int i = 0; i < KEPT_VECTORS; ++i)
    saved->vectors[i] = in->vectors[i];
  return saved->x30;
}

// The buffer in which sigsetjmp will look for its parked words: x19.
static inline const void *parking_of(const struct resumption *saved) {
  return (const void *)saved->kept[0];
}

#endif
#endif
