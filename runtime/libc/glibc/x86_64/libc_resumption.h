// What setjmp and getcontext save, and where its seal goes.
#ifndef HAUBERK_LIBC_RESUMPTION_H
#define HAUBERK_LIBC_RESUMPTION_H

// The words of a jmp_buf on x86-64. No function reads them out. The frame
// pointer, the stack pointer and the program counter are XORed with a secret,
// and then rotated left. Where glibc keeps that secret is not assumed: each
// longjmp has setjmp fill a buffer with known values, which gives the secret
// and confirms all of these numbers (setjmp.S).
#define GLIBC_JUMP_RBX 0
#define GLIBC_JUMP_RBP 1
#define GLIBC_JUMP_R12 2
#define GLIBC_JUMP_R13 3
#define GLIBC_JUMP_R14 4
#define GLIBC_JUMP_R15 5
#define GLIBC_JUMP_RSP 6
#define GLIBC_JUMP_PC 7
#define GLIBC_JUMP_ROTATION 17

// The offset of a word that glibc leaves alone, in a jmp_buf and in the shorter
// buffer of pthread_cleanup_push. The seal lies there, since programs copy
// their buffers. If glibc overwrote it, each jump would be refused.
#define GLIBC_JUMP_SPARE 96

// The same for a ucontext_t: the offset of `uc_mcontext.__reserved1`, whose
// first two words hold seals.
#define GLIBC_CONTEXT_SPARE 232

#define FOR_JUMP 1
#define FOR_CONTEXT 2
// Any registers at all, in the context that a handler was given to edit.
#define FOR_EDITING 3

#ifndef __ASSEMBLER__

#include "cpu.h"
#include "violation.h"

#include <setjmp.h>
#include <ucontext.h>

// The seal also covers the program counter, but not the buffer's address, since
// programs copy their buffers.
struct __attribute__((aligned(16))) resumption {
  uint64_t rbx, rbp, r12, r13, r14, r15, rsp, purpose;
};

enum { CONTEXT_SEAL, EDITING_SEAL };
_Static_assert(offsetof(ucontext_t, uc_mcontext.__reserved1[CONTEXT_SEAL]) ==
                   GLIBC_CONTEXT_SPARE,
               "the assembly must find the seal");

static inline struct resumption resumption_in(const ucontext_t *context) {
  const greg_t *saved = context->uc_mcontext.gregs;
  return (struct resumption){saved[REG_RBX], saved[REG_RBP], saved[REG_R12],
                             saved[REG_R13], saved[REG_R14], saved[REG_R15],
                             saved[REG_RSP], FOR_CONTEXT};
}

static inline uintptr_t place_in(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_RIP];
}

#define SEAL_IN(context, which) ((context)->uc_mcontext.__reserved1[which])

static inline void seal_context(ucontext_t *context) {
  struct resumption saved = resumption_in(context);
  SEAL_IN(context, CONTEXT_SEAL) =
      __hauberk_cpu_seal(place_in(context), &saved, sizeof saved);
}

static const struct resumption any_registers = {.purpose = FOR_EDITING};

struct probe {
  uint64_t secret, differences;
};
__attribute__((visibility("hidden"))) struct probe __hauberk_probe_setjmp(void);

// Asked anew for each jump. Before glibc 2.44 the secret is writable, and the
// check must see the buffer as libc is about to.
static inline uint64_t libcs_secret(void) {
  struct probe probe = __hauberk_probe_setjmp();
  if (probe.differences)
    __hauberk_give_up("longjmp cannot be guarded, as this C library fills a "
                      "jmp_buf in an unknown way; link with a newer Hauberk, "
                      "or with -fno-hauberk-guard=longjmp");
  return probe.secret;
}

static inline uint64_t demangle(uint64_t word, uint64_t secret) {
  return __builtin_rotateright64(word, GLIBC_JUMP_ROTATION) ^ secret;
}

// Returns the place to which the buffer leads.
static inline uintptr_t read_jump_buffer(const jmp_buf buffer,
                                         struct resumption *saved) {
  const long *words = buffer->__jmpbuf;
  uint64_t secret = libcs_secret();
  *saved = (struct resumption){.rbx = words[GLIBC_JUMP_RBX],
                               .rbp = demangle(words[GLIBC_JUMP_RBP], secret),
                               .r12 = words[GLIBC_JUMP_R12],
                               .r13 = words[GLIBC_JUMP_R13],
                               .r14 = words[GLIBC_JUMP_R14],
                               .r15 = words[GLIBC_JUMP_R15],
                               .rsp = demangle(words[GLIBC_JUMP_RSP], secret),
                               .purpose = FOR_JUMP};
  return demangle(words[GLIBC_JUMP_PC], secret);
}

static inline uint64_t seal_in_buffer(const jmp_buf buffer) {
  return *(const uint64_t *)((const char *)buffer + GLIBC_JUMP_SPARE);
}

#endif
#endif
