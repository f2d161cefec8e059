// Sites in awkward places. Each function gives 1 if all was as the instruction alone would leave it.
#include <asm/unistd.h>

.macro FUNCTION name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
.endm

.macro END
  movzbl %al, %eax
  ret
  .cfi_endproc
.endm

#define PATTERN 0x1122334455667788

  .text
// The carrier, the red zone and the carry flag are all in use.
FUNCTION keeps_state
  movabs $PATTERN, %r9
  mov %r9, -8(%rsp)
  mov %r9, -128(%rsp)
  stc
  mov $__NR_getpid, %eax
  syscall
  setc %al
  movabs $PATTERN, %rdx
  .irp place, %r9, -8(%rsp), -128(%rsp)
    cmp \place, %rdx
    sete %cl
    and %cl, %al
  .endr
END

// All six arguments, with something in the upper half of the one that carries the tag.
FUNCTION keeps_upper_half
  xor %edi, %edi
  mov $4096, %esi
  mov $1, %edx
  mov $0x22, %r10d
  mov $-1, %r8
  xor %r9d, %r9d
  mov $__NR_mmap, %eax
  syscall
  test %rax, %rax
  setg %al
  cmp $-1, %r8
  sete %cl
  and %cl, %al
END

// The stack cannot keep the carrier, which the parent needs.
FUNCTION keeps_across_vfork
  mov $7, %r9d
  mov $__NR_vfork, %eax
  syscall
  test %eax, %eax
  jnz 1f
  xor %edi, %edi
  mov $__NR_exit, %eax
  syscall
1:
  cmp $7, %r9
  sete %al
END

// The neighbours that move name an address and a branch target by distance.
FUNCTION moves_neighbours
  mov $__NR_getpid, %eax
  lea moves_neighbours_datum(%rip), %rdx
  syscall
  mov $__NR_getpid, %eax
  cmpb $7, (%rdx)
  jmp 1f
1:
  jne 2f
  syscall
  js 2f
  test %eax, %eax
  setg %al
  movzbl %al, %eax
  ret
2:
  xor %eax, %eax
END

// Both ends of the instruction are jumped to, so only two bytes can be replaced.
FUNCTION has_no_room
  mov $__NR_getpid, %eax
  mov $0, %edx
  mov $2, %esi
  test %edi, %edi
  jz 1f
  js 2f
  mov $__NR_getppid, %eax
1:
  syscall
2:
  cmp $2, %esi
  sete %al
END

// As musl's clone does.
FUNCTION sets_low_byte
  xor %eax, %eax
  mov $__NR_getuid, %al
  syscall
  test %eax, %eax
  setns %al
END

// gcc knows that rax is zero here, which is `read`.
FUNCTION reuses_tested
  mov %rdi, %rax
  mov $-1, %edi
  test %rax, %rax
  jne 1f
  syscall
1:
  test %rax, %rax
  sets %al
END

// A case of a switch both follows one that sets an argument, and is jumped to with another.
  .globl has_jump_table
has_jump_table:
  mov $__NR_close, %r8d
  mov %edi, %eax
  mov $-2, %edi
  lea cases(%rip), %rdx
  movslq (%rdx,%rax,4), %rax
  add %rdx, %rax
  jmp *%rax
.Lfirst:
  mov $-1, %edi
.Lsecond:
  mov %r8d, %eax
  syscall
  shr $63, %rax
  ret

// Not code, though it decodes as `syscall`.
  .p2align 4
  .globl table_in_text
table_in_text:
  .byte 0, 0, 0x0f, 0x05, 0, 0, 0x06, 0x07

  .section .rodata
moves_neighbours_datum:
  .byte 7
  .p2align 2
cases:
  .long .Lfirst - cases, .Lsecond - cases

  .section .note.GNU-stack, "", @progbits
