// Five loads of the number of getppid, of which only the first two can be erased.
#include <asm/unistd.h>

// Adds what differs from the first call's result to the exit status.
.macro COMPARE
  sub %ebx, %eax
  or %eax, %ebp
.endm

  .globl _start
_start:
  xor %ebp, %ebp
  mov $__NR_getppid, %eax
  syscall
  mov %eax, %ebx

  mov $__NR_getppid, %rax
  syscall
  COMPARE

  // Another instruction reads it.
  mov $__NR_getppid, %eax
  lea -__NR_getppid(%rax), %edx
  syscall
  COMPARE
  or %edx, %ebp

  // A branch takes it elsewhere.
  mov $__NR_getppid, %eax
  test %ebp, %ebp
  jz 1f
  syscall
  ud2
  // Another way leads to the site.
  mov $__NR_getppid, %eax
1:
  syscall
  COMPARE

  xor %edi, %edi
  test %ebp, %ebp
  setnz %dil
  mov $__NR_exit, %eax
  syscall
  hlt

  .section .note.GNU-stack, "", @progbits
