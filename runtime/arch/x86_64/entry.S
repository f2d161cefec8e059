// The ways from hardened code into the runtime's C. They may be called with any
// stack alignment, and with any register in use.

#include "layout.h"
#include "macros.inc"

// x87, SSE, AVX and AVX-512 state, and its size in the standard XSAVE layout.
#define XSAVE_COMPONENTS 0xe7
#define XSAVE_SIZE 2752
#define XSAVE_HEADER 512

.macro FAIL name, violation
FUNCTION \name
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

// Start-up asks the loader for its modules.
FUNCTION __hauberk_start_early
  SAVE_REGISTERS
  lea __hauberk_start_before_constructors(%rip), %rdi
  call __hauberk_cpu_with_vectors
  RESTORE_AND_RETURN
END __hauberk_start_early

FUNCTION __hauberk_lacks_key
  SAVE_REGISTERS
  call __hauberk_regain_key
  RESTORE_AND_RETURN
END __hauberk_lacks_key

FUNCTION __hauberk_cpu_with_vectors
  ENTER_FRAME
  push %rbx
  push %r12
  .cfi_offset %rbx, -24
  .cfi_offset %r12, -32
  mov %rdi, %rbx
  mov %rsi, %r12
  and $-64, %rsp
  sub $XSAVE_SIZE, %rsp
  movzbl __hauberk_state + STATE_WIDE_VECTORS(%rip), %eax
  test %al, %al
  jnz 3f
  call __hauberk_cpu_wide_vectors
3:
  mov %r12, %rdi
  test %al, %al
  jnz 1f
  fxsave64 (%rsp)
  call *%rbx
  fxrstor64 (%rsp)
  jmp 2f
1:
  xor %edx, %edx
  .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, XSAVE_HEADER + 8 * \word(%rsp)
  .endr
  mov $XSAVE_COMPONENTS, %eax
  xsave64 (%rsp)
  call *%rbx
  mov %eax, %ecx
  xor %edx, %edx
  mov $XSAVE_COMPONENTS, %eax
  xrstor64 (%rsp)
  mov %ecx, %eax
2:
  mov -8(%rbp), %rbx
  mov -16(%rbp), %r12
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  .cfi_restore %rbx
  .cfi_restore %r12
  ret
END __hauberk_cpu_with_vectors
