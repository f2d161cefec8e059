// What the tests of the guards need to know of each processor.
#ifndef CONTEXTS_H
#define CONTEXTS_H

#include "testing.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __x86_64__

// Among registers_of(). The general registers come before SP.
enum {
  PC = REG_RIP,
  SP = REG_RSP,
  ARGUMENT = REG_RDI,
  RESULT = REG_RAX,
  SECOND_RESULT = REG_RDX,
  KEPT = REG_RBX,
  OLDER = REG_R14,
  NEWEST = REG_R15,
  // A routine's result, and the registers in which it mixes the key with other
  // words.
  TAG = REG_R11,
  MIXED = REG_R10,
  MIXED_VECTOR = 15,
  VECTORS = 16,
};
#define RESULT_REGISTER "rax"
#define SECOND_RESULT_REGISTER "rdx"
#define FIRST_VECTOR "xmm0"
#define VECTOR_OPERAND "+x"

// The word of a jmp_buf.
enum { JUMP_PC = 7 };
enum { PUSHED_BY_CALL = 8 };
#define KERNELS_CONTEXT_SIZE (offsetof(ucontext_t, uc_sigmask) + sizeof(long))

// Raises SIGILL, at the instruction itself.
#define ASM_UNDEFINED "ud2"
enum { UNDEFINED_SIZE = 2 };
// Raises SIGTRAP, after it. With the clobbers, setcontext can resume it.
#define ASM_RAISE "int3"
#define RAISE_CLOBBERS "rax", "r10", "r11", "memory"

static inline greg_t *registers_of(void *context) {
  return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static inline uint64_t *vector_of(void *context, int number) {
  return (uint64_t *)&((ucontext_t *)context)->uc_mcontext.fpregs->_xmm[number];
}

static inline void set_vector(void *context, int number, uint64_t low) {
  *vector_of(context, number) = low;
}

// For a handler, with or without SA_SIGINFO.
#define FIND_CONTEXT(argument) (argument)

#ifdef __GLIBC__

// setcontext wants these as getcontext leaves them. `home` is where the context
// will be.
static inline void borrow_vectors(ucontext_t *context, ucontext_t *home,
                                  const ucontext_t *filled) {
  context->uc_mcontext.fpregs = &home->__fpregs_mem;
  context->__fpregs_mem = filled->__fpregs_mem;
}

// As glibc hides a word in a jmp_buf. Its frame pointer there shows how.
NOINLINE static long mangled(uintptr_t word) {
  enum { RBP = 1, ROTATION = 17 };
  jmp_buf known;
  _setjmp(known);
  word ^= (uintptr_t)__builtin_frame_address(0);
  return known->__jmpbuf[RBP] ^ (long)__builtin_rotateleft64(word, ROTATION);
}

#endif
#else

#ifdef __GLIBC__
#include <asm/sigcontext.h>
#endif

enum {
  PC = 32,
  SP = 31,
  ARGUMENT = 0,
  RESULT = 0,
  SECOND_RESULT = 1,
  KEPT = 19,
  OLDER = 27,
  NEWEST = 28,
  TAG = 15,
  MIXED_VECTOR = 30,
  VECTORS = 32,
};
#define RESULT_REGISTER "x0"
#define SECOND_RESULT_REGISTER "x1"
#define FIRST_VECTOR "s0"
#define VECTOR_OPERAND "+w"

enum { JUMP_PC = 11 };
enum { PUSHED_BY_CALL = 0 };
#define KERNELS_CONTEXT_SIZE sizeof(ucontext_t)

#define ASM_UNDEFINED "udf #0"
enum { UNDEFINED_SIZE = 4 };
// tkill(gettid(), SIGTRAP)
#define ASM_RAISE "mov x8, #178; svc #0; mov x1, #5; mov x8, #130; svc #0"
#define RAISE_CLOBBERS                                                         \
  "x0", "x1", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16",     \
      "x17", "memory"

static inline greg_t *registers_of(void *context) {
  return (greg_t *)((char *)context + offsetof(ucontext_t, uc_mcontext.regs));
}

// Null if the context has no record of that kind.
static inline void *record_of(void *context, uint32_t magic) {
  char *next = (char *)((ucontext_t *)context)->uc_mcontext.__reserved;
  for (struct _aarch64_ctx *head; (head = (struct _aarch64_ctx *)next)->magic;
       next = head->magic == EXTRA_MAGIC
                  ? (char *)((struct extra_context *)head)->datap
                  : next + head->size)
    if (head->magic == magic)
      return head;
  return NULL;
}

static inline uint64_t *vector_of(void *context, int number) {
  return (uint64_t *)&(
             (struct fpsimd_context *)record_of(context, FPSIMD_MAGIC))
      ->vregs[number];
}

// The SVE register that starts with that vector register, or null.
static inline uint64_t *scalable_of(void *context, int number) {
  struct sve_context *saved = record_of(context, SVE_MAGIC);
  return saved && saved->head.size > SVE_SIG_REGS_OFFSET
             ? (uint64_t *)((char *)saved + SVE_SIG_REGS_OFFSET +
                            (size_t)number * saved->vl)
             : NULL;
}

static inline void set_vector(void *context, int number, uint64_t low) {
  *vector_of(context, number) = low;
  if (scalable_of(context, number))
    *scalable_of(context, number) = low;
}

// Without SA_SIGINFO the kernel passes none. So it is found as an intruder would,
// by its first record.
static inline void *context_above(char *place) {
  for (place = __builtin_align_up(place, 16);; place += 16) {
    const struct _aarch64_ctx *head = (const struct _aarch64_ctx *)place;
    if (head->magic == FPSIMD_MAGIC &&
        head->size == sizeof(struct fpsimd_context))
      return place - offsetof(ucontext_t, uc_mcontext.__reserved);
  }
}
#define FIND_CONTEXT(argument)                                                 \
  ((void)(argument), context_above(__builtin_frame_address(0)))

#ifdef __GLIBC__

static inline void borrow_vectors(ucontext_t *context, ucontext_t *home,
                                  const ucontext_t *filled) {
  (void)context, (void)home, (void)filled;
}

// The stack pointer at some depth, and the word for it in a jmp_buf.
NOINLINE static uint64_t hidden_sp(int depth, uint64_t *sp) {
  enum { JUMP_SP = 13 };
  static jmp_buf known;
  uint64_t word = depth ? hidden_sp(depth - 1, sp) : 0;
  if (depth)
    return OPAQUE(word);
  _setjmp(known);
  __asm__ volatile(ASM_READ_SP : "=r"(*sp));
  return known->__jmpbuf[JUMP_SP];
}

// As glibc hides a word in a jmp_buf. Only newer releases rotate it.
NOINLINE static long mangled(uintptr_t word) {
  enum { ROTATION = 17 };
  uint64_t sp, deeper, hidden = hidden_sp(0, &sp);
  uint64_t difference = hidden ^ hidden_sp(1, &deeper);
  return (long)(hidden ^
                __builtin_rotateleft64(
                    word ^ sp, difference == (sp ^ deeper) ? 0 : ROTATION));
}

#endif
#endif

#ifndef __GLIBC__
// musl hides nothing.
static inline long mangled(uintptr_t word) { return (long)word; }
#endif

#define RAISE_TRAP() __asm__ volatile(ASM_RAISE : : : RAISE_CLOBBERS)

#endif
