// What the test programs need to know of each processor.
#ifndef TESTS_PROCESSOR_H
#define TESTS_PROCESSOR_H

#ifdef __x86_64__

// For a function that is entered by a return, in place of a call.
#define ANY_STACK_ALIGNMENT __attribute__((force_align_arg_pointer))

// Instructions, for assembly. The first two take a label.
#define ASM_JUMP "jmp "
#define ASM_CALL "call "
#define ASM_TRAP "ud2"
#define ASM_READ_SP "mov %%rsp, %0"
#define TRAP_SIGNAL SIGILL
#define NOP_SIZE 1

#define SAVED_PC(context)                                                      \
  (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#define SAVED_SP(context)                                                      \
  (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RSP])

#define BASE_POINTER "rbx"
#define ASM_CLEAR_BASE_POINTER "xor %%ebx, %%ebx"
#define WINDOW_OLDER "r14"
#define WINDOW_NEWEST "r15"
// The registers that a function need not save, and those that it must, but for
// the window and the frame pointer.
#define SCRATCH_REGISTERS                                                      \
  "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"
#define KEPT_REGISTERS "rbx", "r12", "r13"
#define VECTOR_REGISTERS                                                       \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",      \
      "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

// Makes a system call that has no arguments, and replaces `number` by its result.
#define INLINE_SYSTEM_CALL(number)                                             \
  __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11")

// Ends a program that has no libc.
#define INLINE_EXIT(status)                                                    \
  __asm__ volatile("syscall" : : "a"(60), "D"((long)(status)) : "memory")

// These put a symbol's address in operand 0: directly, or from the GOT.
#define ASM_ADDRESS(symbol) "lea " symbol "(%%rip), %0"
#define ASM_IMPORT(symbol) "mov " symbol "@GOTPCREL(%%rip), %0"
// How operand 1 names a function, and its constraint.
#define ASM_FUNCTION "%P1"
#define FUNCTION_OPERAND "i"
// Stores the register of operand 1 in the memory of operand 0.
#define ASM_STORE "movq %1, %0"

// Makes the function save its caller's registers, which then lie in these words from its return slot.
#define SAVE_REGISTERS()                                                       \
  __asm__ volatile("" ::: KEPT_REGISTERS, "rbp", WINDOW_OLDER, WINDOW_NEWEST)
#define SAVED_START (-6)
#define SAVED_END 0

// Machine code: a function that returns its argument, one that returns 7, and a jump to the
// address that follows the code.
#define CODE_IDENTITY {'\x89', '\xf8', '\xc3'}
#define CODE_SEVEN {'\xb8', 7, 0, 0, 0, '\xc3'}
#define CODE_JUMP {'\xff', '\x25', 0, 0, 0, 0}

#else

#define ANY_STACK_ALIGNMENT

#define ASM_JUMP "b "
#define ASM_CALL "bl "
#define ASM_TRAP "brk #1"
#define ASM_READ_SP "mov %0, sp"
#define TRAP_SIGNAL SIGTRAP
#define NOP_SIZE 4

#define SAVED_PC(context) (((ucontext_t *)(context))->uc_mcontext.pc)
#define SAVED_SP(context) (((ucontext_t *)(context))->uc_mcontext.sp)

#define BASE_POINTER "x19"
#define ASM_CLEAR_BASE_POINTER "mov x19, xzr"
#define WINDOW_OLDER "x27"
#define WINDOW_NEWEST "x28"
#define SCRATCH_REGISTERS                                                      \
  "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",    \
      "x12", "x13", "x14", "x15", "x16", "x17", "x18"
#define KEPT_REGISTERS "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26"
#define VECTOR_REGISTERS                                                       \
  "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11",    \
      "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21",    \
      "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31"

#define INLINE_SYSTEM_CALL(number)                                             \
  __asm__ volatile("mov x8, %0; svc #0; mov %0, x0"                            \
                   : "+r"(number)                                              \
                   :                                                           \
                   : "x0", "x8")

#define INLINE_EXIT(status)                                                    \
  __asm__ volatile("mov x0, %0; mov x8, #93; svc #0"                           \
                   :                                                           \
                   : "r"((long)(status))                                       \
                   : "x0", "x8", "memory")

#define ASM_ADDRESS(symbol) "adrp %0, " symbol "; add %0, %0, :lo12:" symbol
#define ASM_IMPORT(symbol)                                                     \
  "adrp %0, :got:" symbol "; ldr %0, [%0, :got_lo12:" symbol "]"
#define ASM_FUNCTION "%1"
#define FUNCTION_OPERAND "S"
#define ASM_STORE "str %1, %0"

#define SAVE_REGISTERS()                                                       \
  __asm__ volatile("" ::: KEPT_REGISTERS, WINDOW_OLDER, WINDOW_NEWEST)
#define SAVED_START 1
#define SAVED_END 13

#define BYTES_OF(word)                                                         \
  (char)(word), (char)((word) >> 8), (char)((word) >> 16), (char)((word) >> 24)
#define CODE_IDENTITY {BYTES_OF(0xd65f03c0)}
#define CODE_SEVEN {BYTES_OF(0x528000e0), BYTES_OF(0xd65f03c0)}
#define CODE_JUMP {BYTES_OF(0x58000050), BYTES_OF(0xd61f0200)}

static inline long signed_field(unsigned code, int lowest, int width) {
  return (int)(code << (32 - lowest - width)) >> (32 - width);
}

// What an `adr` or `adrp` gives at that address.
static inline unsigned long adr_result(unsigned code, unsigned long pc) {
  long offset = 4 * signed_field(code, 5, 19) + (code >> 29 & 3);
  return code >> 31 ? (pc & ~4095UL) + 4096 * offset : pc + offset;
}

#endif

#endif
