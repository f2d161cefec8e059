// Where glibc keeps the registers of arm64: a part of libc_resumption.h.
#ifndef HAUBERK_LIBC_REGISTERS_H
#define HAUBERK_LIBC_REGISTERS_H

// The words of a jmp_buf. No function reads them out. The program counter and
// the stack pointer are hidden, and from glibc 2.44 on also rotated. Each
// longjmp has setjmp fill a buffer with known values, which gives the secret
// and the rotation, and confirms the other numbers (setjmp.S).
#define GLIBC_JUMP_X19 0
#define GLIBC_JUMP_PC 11
#define GLIBC_JUMP_SP 13
#define GLIBC_JUMP_D8 14

// The offset of a word that glibc leaves alone, between those two. The seal
// lies there. If glibc overwrote it, each jump would be refused.
#define GLIBC_JUMP_SPARE 96

// The second word of the saved mask, which the kernel's one word leaves free.
// In the buffer of pthread_cleanup_push it is glibc's, but that is never
// copied.
#define GLIBC_JUMP_ORIGIN 192

// From glibc 2.41 on, the offset of the pointer into a guarded control stack.
#define GLIBC_JUMP_CONTROL_STACK 208

// The offset of the last words of a ucontext_t, which hold a `struct
// context_words`. glibc's records fill only the start of `__reserved`.
#define GLIBC_CONTEXT_SPARE 4528
#define GLIBC_CONTEXT_ORIGIN 4536
#define GLIBC_CONTEXT_FILLER 4544
#define GLIBC_CONTEXT_IS_SIGNALS 4552
#define GLIBC_CONTEXT_PC 440

#ifndef __ASSEMBLER__

#include "guards/resumption.h"
#include "instructions.h"
#include "module.h"

#include <asm/sigcontext.h>

_Static_assert(GLIBC_CONTEXT_IS_SIGNALS + sizeof(uint64_t) ==
                       sizeof(ucontext_t) &&
                   offsetof(ucontext_t, uc_mcontext.pc) == GLIBC_CONTEXT_PC &&
                   offsetof(ucontext_t, uc_mcontext.__reserved) +
                           LIBC_RECORDS_ORIGIN ==
                       GLIBC_CONTEXT_ORIGIN,
               "the assembly and the compiler must find the words");

// swapcontext may save its caller's address in x1, and lead to code of its own
// that only returns there. No symbol names that code, so it is known by its
// instructions. Any copy of them would do the same.
static inline bool returns_by_x1(const mcontext_t *machine) {
  enum { NOP = 0xd503201f, BTI_J = 0xd503249f };
  enum { MOV_X30_X1 = 0xaa0103fe, RET = 0xd65f03c0 };
  const uint32_t *code = (const uint32_t *)machine->pc;
  // The first test keeps a signal's context from the key page, which may not be
  // readable.
  if (machine->regs[LINK_REGISTER] != machine->pc ||
      machine->pc % INSTRUCTION_SIZE || !__hauberk_is_code(machine->pc))
    return false;
  code += *code == NOP || *code == BTI_J;
  return code[0] == MOV_X30_X1 && code[1] == RET;
}

static inline struct resumption registers_in(const ucontext_t *context,
                                             uintptr_t origin) {
  const mcontext_t *machine = &context->uc_mcontext;
  struct resumption saved;
  for (int i = 0; i < KEPT_REGISTERS; ++i)
    saved.kept[i] = machine->regs[FIRST_KEPT + i];
  saved.x30 = machine->regs[returns_by_x1(machine) ? 1 : LINK_REGISTER];
  saved.sp = machine->sp;
  saved.origin = origin;
  // setcontext loads them only from the first record.
  const struct fpsimd_context *first = (const void *)machine->__reserved;
  for (int i = 0; i < KEPT_VECTORS; ++i)
    saved.vectors[i] = first->head.magic == FPSIMD_MAGIC
                           ? (uint64_t)first->vregs[FIRST_KEPT_VECTOR + i]
                           : UINT64_MAX;
  return saved;
}

// The place to which it leads. For a coroutine that has yet to start, a MAC of
// that and of the arguments, since its function trusts those.
static inline uint64_t start_of(const ucontext_t *context) {
  const mcontext_t *machine = &context->uc_mcontext;
  if (machine->pc == (uintptr_t)__hauberk_coroutine_entry)
    return __hauberk_cpu_seal(machine->pc, machine->regs,
                              ARGUMENT_REGISTERS * sizeof *machine->regs);
  return returns_by_x1(machine) ? machine->regs[1] : machine->pc;
}

static inline uintptr_t stack_pointer_in(const ucontext_t *context) {
  return context->uc_mcontext.sp;
}

// For a context from makecontext: the stack pointer once its function returns.
static inline uintptr_t first_frame_in(const ucontext_t *context) {
  return stack_pointer_in(context);
}

// Makes such a context start at the guard's entry (getcontext.S).
static inline void lead_through_guard(ucontext_t *context, uintptr_t filler,
                                      uint64_t link_seal) {
  mcontext_t *machine = &context->uc_mcontext;
  machine->regs[FIRST_KEPT] = (uintptr_t)context->uc_link;
  machine->regs[FIRST_KEPT + 1] = machine->pc;
  machine->regs[FIRST_KEPT + 2] = filler;
  machine->regs[FIRST_KEPT + 3] = link_seal;
  machine->regs[LINK_REGISTER] = 0;
  machine->pc = (uintptr_t)__hauberk_coroutine_entry;
}

// The rotation is negative if the buffer is not as expected.
struct probe {
  uint64_t secret;
  int64_t rotation;
};
__attribute__((visibility("hidden"))) struct probe __hauberk_probe_setjmp(void);

static inline struct probe libcs_secret(void) {
  struct probe probe = __hauberk_probe_setjmp();
  if (probe.rotation < 0)
    refuse_unknown_buffer();
  return probe;
}

static inline uint64_t demangle(uint64_t word, struct probe probe) {
  return __builtin_rotateright64(word, probe.rotation) ^ probe.secret;
}

// Returns the place to which the buffer leads. It takes the buffer for no copy.
static inline uintptr_t read_jump_buffer(const jmp_buf buffer,
                                         struct resumption *saved) {
  const unsigned long long *words = buffer->__jmpbuf;
  struct probe probe = libcs_secret();
  for (int i = 0; i < KEPT_REGISTERS; ++i)
    saved->kept[i] = words[GLIBC_JUMP_X19 + i];
  saved->x30 = demangle(words[GLIBC_JUMP_PC], probe);
  saved->sp = demangle(words[GLIBC_JUMP_SP], probe);
  saved->origin = (uintptr_t)buffer;
  for (int i = 0; i < KEPT_VECTORS; ++i)
    saved->vectors[i] = words[GLIBC_JUMP_D8 + i];
  return saved->x30;
}

// A buffer for the same frame that leads to the guard's entry (cleanup.S).
static inline void fill_stand_in(jmp_buf stand_in, const jmp_buf buffer,
                                 uintptr_t next) {
  unsigned long long *words = stand_in->__jmpbuf;
  struct probe probe = libcs_secret();
  words[GLIBC_JUMP_X19] = (uintptr_t)buffer;
  words[GLIBC_JUMP_X19 + 1] = next;
  words[GLIBC_JUMP_SP] = buffer->__jmpbuf[GLIBC_JUMP_SP];
  words[GLIBC_JUMP_PC] = __builtin_rotateleft64(
      (uintptr_t)__hauberk_cleanup_entry ^ probe.secret, probe.rotation);
  __builtin_memcpy((char *)stand_in + GLIBC_JUMP_CONTROL_STACK,
                   (const char *)buffer + GLIBC_JUMP_CONTROL_STACK,
                   sizeof(uint64_t));
}

#endif
#endif
