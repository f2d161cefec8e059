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

#define SAVED_PC(context)                                                      \
  (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#define SAVED_SP(context)                                                      \
  (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RSP])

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

#else

#define ANY_STACK_ALIGNMENT

#define ASM_JUMP "b "
#define ASM_CALL "bl "
#define ASM_TRAP "brk #1"
#define ASM_READ_SP "mov %0, sp"
#define TRAP_SIGNAL SIGTRAP

#define SAVED_PC(context) (((ucontext_t *)(context))->uc_mcontext.pc)
#define SAVED_SP(context) (((ucontext_t *)(context))->uc_mcontext.sp)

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

#endif

#endif
