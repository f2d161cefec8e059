// The ways from hardened code into the runtime's C. They may be called with any
// stack alignment, and with any register in use.

#include "layout.h"
#include "x86_64/macros.inc"

// x87, SSE, AVX and AVX-512 state, and its size in the standard XSAVE layout.
#define XSAVE_COMPONENTS 0xe7
#define XSAVE_SIZE 2752
#define XSAVE_HEADER 512

.macro FUNCTION name
SYMBOL \name, @function
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro ENTER_FRAME
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
.endm

.macro SAVE_REGISTERS
  ENTER_FRAME
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
  .endr
  and $-64, %rsp
.endm

.macro RESTORE_AND_RETURN
  lea -9 * 8(%rbp), %rsp
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
    pop %\register
  .endr
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  ret
.endm

.macro FAIL name, violation
FUNCTION \name
  // After a failed check r11 is the right tag for the corrupt address. It must
  // not reach memory.
  xor %r11d, %r11d
  ENTER_FRAME
  and $-16, %rsp
  mov $\violation, %edi
  mov 8(%rbp), %rsi
  call __hauberk_fail
  ud2
END \name
.endm

.macro RECOVER name, violation
FUNCTION \name
  SAVE_REGISTERS
  mov $\violation, %edi
  mov 8(%rbp), %rsi
  call __hauberk_recover
  RESTORE_AND_RETURN
END \name
.endm

  .text
FAIL __hauberk_fail_return, VIOLATION_RETURN
FAIL __hauberk_fail_frame, VIOLATION_FRAME
RECOVER __hauberk_recover_return, VIOLATION_RETURN
RECOVER __hauberk_recover_frame, VIOLATION_FRAME

// Start-up asks the loader for its modules, and libc uses vector registers.
FUNCTION __hauberk_start_early
  SAVE_REGISTERS
  sub $XSAVE_SIZE, %rsp
  call __hauberk_cpu_has_avx
  test %al, %al
  jnz 1f
  fxsave64 (%rsp)
  call __hauberk_start_before_constructors
  fxrstor64 (%rsp)
  jmp 2f
1:
  xor %edx, %edx
  .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, XSAVE_HEADER + 8 * \word(%rsp)
  .endr
  mov $XSAVE_COMPONENTS, %eax
  xsave64 (%rsp)
  call __hauberk_start_before_constructors
  xor %edx, %edx
  mov $XSAVE_COMPONENTS, %eax
  xrstor64 (%rsp)
2:
  RESTORE_AND_RETURN
END __hauberk_start_early
