// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it. libc_resumption.h explains the
// parked words.

#include "guards/guard.inc"
#include "libc_resumption.h"

.macro SEAL_JUMP
  SEAL_CALLER MUSL_JUMP_SEAL, MUSL_JUMP_ORIGIN, also=MUSL_JUMP_PARKED_RETURN, and=MUSL_JUMP_PARKED_REGISTER
.endm

.macro FILL_WITHOUT_MASK name
  str xzr, [x0, #MUSL_JUMP_PARKED_RETURN]
  str xzr, [x0, #MUSL_JUMP_PARKED_REGISTER]
  SEAL_JUMP
  TO_NEXT br, \name
.endm

  .text
.irp name, setjmp, _setjmp
GUARD \name
  FILL_WITHOUT_MASK \name
END_GUARD \name
.endr

.irp name, sigsetjmp, __sigsetjmp
GUARD \name
  cbnz w1, __hauberk_fill_with_mask
  // musl tests all of the register.
  mov x1, #0
  FILL_WITHOUT_MASK \name
END_GUARD \name
.endr

// DW_CFA_expression: DW_OP_breg19 and an offset of two bytes.
.macro PARKED dwarf, offset
  .cfi_escape 0x10, \dwarf, 3, 0x83, \offset & 0x7f | 0x80, \offset >> 7
.endm

FUNCTION __hauberk_fill_with_mask
  str x30, [x0, #MUSL_JUMP_PARKED_RETURN]
  str x19, [x0, #MUSL_JUMP_PARKED_REGISTER]
  mov x19, x0
  PARKED 19, MUSL_JUMP_PARKED_REGISTER
  PARKED 30, MUSL_JUMP_PARKED_RETURN
  bl __hauberk_fill_parked
  // A jump comes here.
  bti j
  mov w1, w0
  mov x0, x19
  ldr x30, [x0, #MUSL_JUMP_PARKED_RETURN]
  .cfi_restore x30
  ldr x19, [x0, #MUSL_JUMP_PARKED_REGISTER]
  .cfi_restore x19
  b __hauberk_finish_sigsetjmp
END __hauberk_fill_with_mask

// No guard stands in front of this name, to clear the parked words again.
FUNCTION __hauberk_fill_parked
  SEAL_JUMP
  adrp x16, :got:__setjmp
  ldr x16, [x16, #:got_lo12:__setjmp]
  br x16
END __hauberk_fill_parked
