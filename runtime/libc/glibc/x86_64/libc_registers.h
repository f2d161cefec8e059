// Where glibc keeps the registers of x86-64: a part of libc_resumption.h.
#ifndef HAUBERK_LIBC_REGISTERS_H
#define HAUBERK_LIBC_REGISTERS_H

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

// The offset of a word that glibc leaves alone, in a jmp_buf and in the shorter
// buffer of pthread_cleanup_push. The seal lies there, since programs copy
// their buffers. If glibc overwrote it, each jump would be refused.
#define GLIBC_JUMP_SPARE 96

// The second word of the saved mask, which the kernel's one word leaves free.
// In the buffer of pthread_cleanup_push it is glibc's, but that is never
// copied.
#define GLIBC_JUMP_ORIGIN 80

// The offset of `uc_mcontext.__reserved1`, which holds a `struct
// context_words`.
#define GLIBC_CONTEXT_SPARE 232
#define GLIBC_CONTEXT_ORIGIN 240
#define GLIBC_CONTEXT_FILLER 248
#define GLIBC_CONTEXT_IS_SIGNALS 256

#ifndef __ASSEMBLER__

#include "guards/resumption.h"

_Static_assert(offsetof(ucontext_t, uc_mcontext.__reserved1) ==
                   GLIBC_CONTEXT_SPARE,
               "the assembly must find the seal");

static inline struct resumption registers_in(const ucontext_t *context,
                                             uintptr_t origin) {
  const greg_t *saved = context->uc_mcontext.gregs;
  return (struct resumption){saved[REG_RBX], saved[REG_RBP], saved[REG_R12],
                             saved[REG_R13], saved[REG_R14], saved[REG_R15],
                             saved[REG_RSP], origin};
}

// The place to which it leads. For a coroutine that has yet to start, a MAC of
// that and of the arguments, since its function trusts those.
static inline uint64_t start_of(const ucontext_t *context) {
  const greg_t *saved = context->uc_mcontext.gregs;
  if (saved[REG_RIP] != (greg_t)__hauberk_coroutine_entry)
    return saved[REG_RIP];
  __attribute__((aligned(16)))
  const greg_t arguments[] = {saved[REG_RDI], saved[REG_RSI], saved[REG_RDX],
                              saved[REG_RCX], saved[REG_R8],  saved[REG_R9]};
  return __hauberk_cpu_seal(saved[REG_RIP], arguments, sizeof arguments);
}

static inline uintptr_t stack_pointer_in(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_RSP];
}

// For a context from makecontext: the stack pointer once its function returns.
static inline uintptr_t first_frame_in(const ucontext_t *context) {
  return stack_pointer_in(context) + sizeof(uintptr_t);
}

// Makes such a context start at the guard's entry (getcontext.S).
static inline void lead_through_guard(ucontext_t *context, uintptr_t filler,
                                      uint64_t link_seal) {
  greg_t *saved = context->uc_mcontext.gregs;
  saved[REG_R12] = saved[REG_RIP];
  saved[REG_R13] = (greg_t)context->uc_link;
  saved[REG_R14] = (greg_t)filler;
  saved[REG_R15] = (greg_t)link_seal;
  saved[REG_RIP] = (greg_t)__hauberk_coroutine_entry;
}

struct probe {
  uint64_t secret, differences;
};
__attribute__((visibility("hidden"))) struct probe __hauberk_probe_setjmp(void);

static inline uint64_t libcs_secret(void) {
  struct probe probe = __hauberk_probe_setjmp();
  if (probe.differences)
    refuse_unknown_buffer();
  return probe.secret;
}

static inline uint64_t demangle(uint64_t word, uint64_t secret) {
  return __builtin_rotateright64(word, GLIBC_JUMP_ROTATION) ^ secret;
}

// Returns the place to which the buffer leads. It takes the buffer for no copy.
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
                               .origin = (uintptr_t)buffer};
  return demangle(words[GLIBC_JUMP_PC], secret);
}

// A buffer for the same frame that leads to the guard's entry (cleanup.S).
static inline void fill_stand_in(jmp_buf stand_in, const jmp_buf buffer,
                                 uintptr_t next) {
  long *words = stand_in->__jmpbuf;
  words[GLIBC_JUMP_RBX] = (long)buffer;
  words[GLIBC_JUMP_R12] = (long)next;
  words[GLIBC_JUMP_RBP] = buffer->__jmpbuf[GLIBC_JUMP_RBP];
  words[GLIBC_JUMP_RSP] = buffer->__jmpbuf[GLIBC_JUMP_RSP];
  words[GLIBC_JUMP_PC] = (long)__builtin_rotateleft64(
      (uintptr_t)__hauberk_cleanup_entry ^ libcs_secret(), GLIBC_JUMP_ROTATION);
}

#endif
#endif
