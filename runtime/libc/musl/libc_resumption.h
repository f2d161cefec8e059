// What setjmp saves, and where its seal goes. The processor's libc_registers.h
// has the offsets, and all that names a register.
//
// musl hides no word of a jmp_buf, and its longjmp knows nothing of masks. To
// save one, sigsetjmp *parks* its return address and a register in the buffer,
// and calls setjmp. A jump so lands in sigsetjmp, which sets the mask, and
// returns by the parked words. The guard does the same with code of its own,
// and the seal covers those two words, which are 0 in any other buffer.
#ifndef HAUBERK_LIBC_RESUMPTION_H
#define HAUBERK_LIBC_RESUMPTION_H

#include "abi/musl/jump_buffer.h"
#include "libc_registers.h"

// Offsets in a jmp_buf. The kernel's mask takes one word of the sixteen that
// there are for it, and musl parks the register in the second.
#define MUSL_JUMP_PARKED_RETURN MUSL_JUMP_REGISTERS_SIZE
#define MUSL_JUMP_MASK (MUSL_JUMP_PARKED_RETURN + 8)
#define MUSL_JUMP_PARKED_REGISTER (MUSL_JUMP_MASK + 8)
#define MUSL_JUMP_ORIGIN (MUSL_JUMP_MASK + MUSL_JUMP_MEMBERS_ORIGIN)
#define MUSL_JUMP_SEAL (MUSL_JUMP_ORIGIN + 8)

#ifndef __ASSEMBLER__

#include "cpu.h"
#include "guards/guard.h"
#include "guards/snapshot.h"

#include <setjmp.h>

// glibc's header has the first only as a macro.
#undef sigsetjmp
__typeof__(__sigsetjmp) sigsetjmp;

static inline const uint64_t *word_in(const void *buffer, size_t offset) {
  return (const uint64_t *)((const char *)buffer + offset);
}

struct parked {
  uint64_t next, kept;
};

static inline struct parked parked_in(const void *buffer) {
  return (struct parked){*word_in(buffer, MUSL_JUMP_PARKED_RETURN),
                         *word_in(buffer, MUSL_JUMP_PARKED_REGISTER)};
}

static inline const uint64_t *origin_in(const jmp_buf buffer) {
  return word_in(buffer, MUSL_JUMP_ORIGIN);
}

// The jump will take the parked words from the origin, even for a copy.
static inline bool has_seal(const jmp_buf buffer, uintptr_t place,
                            const struct resumption *saved) {
  struct {
    struct resumption registers;
    struct parked parked;
  } sealed = {*saved, parked_in(buffer)};
  if (!__hauberk_cpu_is_seal(*word_in(buffer, MUSL_JUMP_SEAL), place, &sealed,
                             sizeof sealed))
    return false;
  if (!sealed.parked.next)
    return true;
  struct parked at_origin = parked_in((const void *)saved->origin);
  return at_origin.next == sealed.parked.next &&
         at_origin.kept == sealed.parked.kept;
}

// The address after the program's call, for a buffer with a good seal.
static inline uintptr_t filler_of(const jmp_buf buffer, uintptr_t place) {
  uintptr_t parked = parked_in(buffer).next;
  return parked ? parked : place;
}

// The same for one with no seal, which may lead into libc's own sigsetjmp.
static inline uintptr_t unsealed_filler_of(const struct resumption *saved,
                                           uintptr_t place) {
  enum { LONGEST_SIGSETJMP = 64 };
  bool is_inside = place - (uintptr_t)NEXT(sigsetjmp) < LONGEST_SIGSETJMP;
  return is_inside && may_follow_call(place) ? parked_in(parking_of(saved)).next
                                             : place;
}

#endif
#endif
