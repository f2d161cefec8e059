// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it.

#include "guards/guard.inc"
#include "libc_resumption.h"

#define JUMP_BUFFER_SIZE 200

  .text
.irp name, setjmp, _setjmp, __sigsetjmp
GUARD \name
  .ifc \name, __sigsetjmp
    movabs $PROBE, %rax
    cmp %rax, %rsi
    je 2f
  .endif
  SEAL_CALLER GLIBC_JUMP_SPARE, GLIBC_JUMP_ORIGIN
2:
  TO_NEXT jmp, \name
END_GUARD \name
.endr

// Takes a word out of the probe's buffer, and undoes its rotation.
.macro TAKE_MANGLED word, to
  mov 8 * \word(%rsp), \to
  movq $0, 8 * \word(%rsp)
  ror $GLIBC_JUMP_ROTATION, \to
.endm

// Adds to rdx the bits in which rcx and the register differ.
.macro EXPECT register
  xor \register, %rcx
  or %rcx, %rdx
.endm

// Has libc fill a buffer. rax: the secret that it has used. rdx: 0 if the
// buffer is as libc_registers.h says.
FUNCTION __hauberk_probe_setjmp
  sub $JUMP_BUFFER_SIZE, %rsp
  .cfi_adjust_cfa_offset JUMP_BUFFER_SIZE
  mov %rsp, %rdi
  movabs $PROBE, %rsi
  TO_NEXT call, __sigsetjmp
1:
  lea 1b(%rip), %rsi
  xor %edx, %edx
  TAKE_MANGLED GLIBC_JUMP_RSP, %rax
  xor %rsp, %rax
  TAKE_MANGLED GLIBC_JUMP_PC, %rcx
  xor %rax, %rcx
  EXPECT %rsi
  TAKE_MANGLED GLIBC_JUMP_RBP, %rcx
  xor %rax, %rcx
  EXPECT %rbp
  mov 8 * GLIBC_JUMP_RBX(%rsp), %rcx
  EXPECT %rbx
  mov 8 * GLIBC_JUMP_R12(%rsp), %rcx
  EXPECT %r12
  mov 8 * GLIBC_JUMP_R13(%rsp), %rcx
  EXPECT %r13
  mov 8 * GLIBC_JUMP_R14(%rsp), %rcx
  EXPECT %r14
  mov 8 * GLIBC_JUMP_R15(%rsp), %rcx
  EXPECT %r15
  add $JUMP_BUFFER_SIZE, %rsp
  .cfi_adjust_cfa_offset -JUMP_BUFFER_SIZE
  ret
END __hauberk_probe_setjmp
