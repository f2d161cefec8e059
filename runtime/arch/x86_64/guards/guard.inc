// What the guards' assembly shares on x86-64.

#include "guards/forms.inc"

.macro LANDING_PAD
  endbr64
.endm

#ifdef INTERPOSED

.macro START_UNLESS_FOUND name
  cmpq $0, __hauberk_next + .Lnext_\name(%rip)
  jne 1f
  call start_guards
1:
.endm

.macro TO_NEXT how, name
  \how *__hauberk_next + .Lnext_\name(%rip)
.endm

  .text
start_guards:
  .cfi_startproc
  SAVE_REGISTERS
  call __hauberk_start_guards
  RESTORE_AND_RETURN
  .cfi_endproc

#else

.macro TO_NEXT how, name
  \how *__real_\name@GOTPCREL(%rip)
.endm

#endif

// Seals the place to which this function returns, for the buffer at rdi. The first
// two arguments are offsets in it. The seal covers a `struct resumption`, or a
// `struct sealed_context`, or the first and the words at two more offsets.
// Changes rax, rdx, r8 to r11 and xmm15.
.macro SEAL_CALLER seal, origin, is_context=0, also=0, and=0
  mov %rdi, %rax
  lea \origin(%rdi), %r8
  mov %rax, (%r8)
  mov $ORIGIN_LABEL, %r9d
  call __hauberk_sign
  mov (%rsp), %rax
  lea 8(%rsp), %r8
  .cfi_def_cfa %r8, 0
  and $-16, %rsp
  .if \is_context
    pushq $0
    push %rax
  .elseif \also
    push \and(%rdi)
    push \also(%rdi)
  .endif
  .irp word, rdi, r8, r15, r14, r13, r12, rbp, rbx
    push %\word
  .endr
  mov %rsp, %r9
  mov $8 * (8 + 2 * (\is_context || \also)), %r11d
  call __hauberk_mac_blocks
  lea -8(%r8), %rsp
  .cfi_def_cfa %rsp, 8
  mov %r11, \seal(%rdi)
.endm
