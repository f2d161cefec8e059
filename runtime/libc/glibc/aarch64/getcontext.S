// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it.

#include "guards/guard.inc"
#include "libc_resumption.h"

#define REGISTER_ARGUMENTS 5

.macro SEAL_CONTEXT
  SEAL_CALLER GLIBC_CONTEXT_SPARE, GLIBC_CONTEXT_ORIGIN, 1
  str x30, [x0, #GLIBC_CONTEXT_FILLER]
  str xzr, [x0, #GLIBC_CONTEXT_IS_SIGNALS]
.endm

  .text
GUARD getcontext
  SEAL_CONTEXT
  TO_NEXT br, getcontext
END_GUARD getcontext

GUARD swapcontext
  // A context that is swapped with itself is saved first.
  cmp x0, x1
  b.eq 2f
  CALL_ASIDE __hauberk_before_swap, x1, x30
2:
  SEAL_CONTEXT
  TO_NEXT br, swapcontext
END_GUARD swapcontext

// This one is sealed afterwards, so it passes on the arguments from the stack.
GUARD makecontext
  ENTER_FRAME 32
  stp x0, x1, [sp, #16]
  subs w9, w2, #REGISTER_ARGUMENTS
  b.le 3f
  sub x10, sp, x9, lsl #3
  and sp, x10, #-16
  add x10, x29, #32
2:
  sub x9, x9, #1
  ldr x11, [x10, x9, lsl #3]
  str x11, [sp, x9, lsl #3]
  cbnz x9, 2b
3:
  TO_NEXT blr, makecontext
  mov sp, x29
  ldp x0, x1, [sp, #16]
  // From glibc 2.41 on, the context leads to libc's own call of the function.
  str x1, [x0, #GLIBC_CONTEXT_PC]
  LEAVE_FRAME 32
  b __hauberk_seal_coroutine
END_GUARD makecontext

// Where a context from makecontext starts, with its function's arguments in place.
// x19: the link. x20: the function. x21: the filler. x22: the link's seal.
FUNCTION __hauberk_coroutine_entry
  .cfi_undefined x30
  bti c
  blr x20
  mov x0, x19
  mov x1, x21
  mov x2, x22
  mov x3, sp
  bl __hauberk_end_coroutine
  TRAP
END __hauberk_coroutine_entry
