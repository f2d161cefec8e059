// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it.

#include "guards/guard.inc"
#include "libc_resumption.h"

#define REGISTER_ARGUMENTS 3

  .text
GUARD getcontext
  SEAL_CALLER $FOR_CONTEXT
  mov %r11, GLIBC_CONTEXT_SPARE(%rdi)
  TO_NEXT jmp, getcontext
END_GUARD getcontext

GUARD swapcontext
  // A context that is swapped with itself is saved first.
  cmp %rdi, %rsi
  je 2f
  call check_second
2:
  SEAL_CALLER $FOR_CONTEXT
  mov %r11, GLIBC_CONTEXT_SPARE(%rdi)
  TO_NEXT jmp, swapcontext
END_GUARD swapcontext

check_second:
  .cfi_startproc
  SAVE_REGISTERS
  mov %rsi, %rdi
  mov 16(%rbp), %rsi
  call __hauberk_check_context
  RESTORE_AND_RETURN
  .cfi_endproc

// This one is sealed afterwards, so it passes on the arguments from the stack.
GUARD makecontext
  ENTER_FRAME
  push %rdi
  movslq %edx, %r10
  sub $REGISTER_ARGUMENTS, %r10
  jg 2f
  xor %r10d, %r10d
2:
  test $1, %r10b
  jnz 4f
  push %rax
  jmp 4f
3:
  pushq 16(%rbp,%r10,8)
4:
  dec %r10
  jns 3b
  TO_NEXT call, makecontext
  mov -8(%rbp), %rdi
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  jmp __hauberk_seal_context
END_GUARD makecontext
