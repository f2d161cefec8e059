// The personality routine of protected functions (docs/formats.md).

#include "macros.inc"

#define URC_CONTINUE_UNWIND 8

  .text
// A thunk comes here with the unwinder's five arguments, its frame's shape in
// rax, and the function's own personality routine or 0 in r9.
FUNCTION __hauberk_personality
  SAVE_REGISTERS
  mov %rax, %rdi
  mov %r8, %rsi
  mov 8(%rbp), %rdx
  call __hauberk_check_unwinding
  RESTORE_REGISTERS
  test %r9, %r9
  jz 1f
  jmp *%r9
1:
  mov $URC_CONTINUE_UNWIND, %eax
  ret
END __hauberk_personality

FUNCTION __hauberk_cpu_is_return_tag
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsi, %r11
  mov %rdx, %rbp
  test %rdx, %rdx
  jz 1f
  call __hauberk_mac_frame
  jmp 2f
1:
  call __hauberk_mac_return
2:
  cmp %r11, %rdi
  sete %al
  xor %r11d, %r11d
  pop %rbp
  .cfi_def_cfa_offset 8
  .cfi_restore %rbp
  ret
END __hauberk_cpu_is_return_tag
