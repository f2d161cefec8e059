// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it. libc_resumption.h explains the
// parked words.

#include "guards/guard.inc"
#include "libc_resumption.h"

.macro SEAL_JUMP
  SEAL_CALLER MUSL_JUMP_SEAL, MUSL_JUMP_ORIGIN, also=MUSL_JUMP_PARKED_RETURN, and=MUSL_JUMP_PARKED_REGISTER
.endm

.macro FILL_WITHOUT_MASK name
  movq $0, MUSL_JUMP_PARKED_RETURN(%rdi)
  movq $0, MUSL_JUMP_PARKED_REGISTER(%rdi)
  SEAL_JUMP
  TO_NEXT jmp, \name
.endm

  .text
.irp name, setjmp, _setjmp
GUARD \name
  FILL_WITHOUT_MASK \name
END_GUARD \name
.endr

.irp name, sigsetjmp, __sigsetjmp
GUARD \name
  test %esi, %esi
  jnz __hauberk_fill_with_mask
  FILL_WITHOUT_MASK \name
END_GUARD \name
.endr

// DW_CFA_expression: DW_OP_breg3 and an offset of two bytes.
.macro PARKED dwarf, offset
  .cfi_escape 0x10, \dwarf, 3, 0x73, \offset | 0x80, 0
.endm

FUNCTION __hauberk_fill_with_mask
  mov (%rsp), %rax
  mov %rax, MUSL_JUMP_PARKED_RETURN(%rdi)
  mov %rbx, MUSL_JUMP_PARKED_REGISTER(%rdi)
  mov %rdi, %rbx
  PARKED 3, MUSL_JUMP_PARKED_REGISTER
  PARKED 16, MUSL_JUMP_PARKED_RETURN
  call __hauberk_fill_parked
  // A jump comes here, when the stack has lost the return address.
  endbr64
  mov MUSL_JUMP_PARKED_RETURN(%rbx), %rcx
  mov %rcx, (%rsp)
  .cfi_restore %rip
  mov %rbx, %rdi
  mov %eax, %esi
  mov MUSL_JUMP_PARKED_REGISTER(%rbx), %rbx
  .cfi_restore %rbx
  jmp __hauberk_finish_sigsetjmp
END __hauberk_fill_with_mask

// No guard stands in front of this name, to clear the parked words again.
FUNCTION __hauberk_fill_parked
  SEAL_JUMP
  jmp *__setjmp@GOTPCREL(%rip)
END __hauberk_fill_parked
