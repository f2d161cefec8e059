// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it.

#include "guards/x86_64/guard.inc"
#include "guards/x86_64/resumption.h"

  .text
.irp name, setjmp, _setjmp, __sigsetjmp
GUARD \name
  SEAL_CALLER $FOR_JUMP
  mov %r11, JUMP_SEAL_OFFSET(%rdi)
  TO_NEXT jmp, \name
END_GUARD \name
.endr
