// What the guards' assembly shares on arm64.

#include "guards/forms.inc"

.macro LANDING_PAD
  bti c
.endm

// Calls a function of C with all registers kept but x16 and the vectors. Its
// arguments are the two named ones.
.macro CALL_ASIDE function, first=x0, second=x1
  SAVE_REGISTERS
  mov x0, \first
  mov x1, \second
  bl \function
  RESTORE_REGISTERS
.endm

#ifdef INTERPOSED

.macro LOAD_NEXT name
  adrp x16, __hauberk_next + .Lnext_\name
  ldr x16, [x16, #:lo12:__hauberk_next + .Lnext_\name]
.endm

.macro START_UNLESS_FOUND name
  LOAD_NEXT \name
  cbnz x16, 1f
  mov x9, x30
  .cfi_register x30, x9
  bl start_guards
  mov x30, x9
  .cfi_restore x30
1:
.endm

  .text
start_guards:
  .cfi_startproc
  CALL_ASIDE __hauberk_start_guards
  ret
  .cfi_endproc

#else

.macro LOAD_NEXT name
  adrp x16, :got:__real_\name
  ldr x16, [x16, #:got_lo12:__real_\name]
.endm

#endif

.macro TO_NEXT how, name
  LOAD_NEXT \name
  \how x16
.endm

// The size of a `struct resumption`.
#define RESUMPTION_SIZE (8 * 22)

// Seals the place to which this function returns, for the buffer at x0. The first
// two arguments are offsets in it. The seal covers a `struct resumption`, or a
// `struct sealed_context`, or the first and the words at two more offsets.
// Changes x9 to x17, v30 and v31.
.macro SEAL_CALLER seal, origin, is_context=0, also=0, and=0
  .set .Lsize, RESUMPTION_SIZE + 16 * (\is_context || \also)
  mov x9, x30
  .cfi_register x30, x9
  mov x12, x0
  mov x13, #\origin
  add x13, x0, x13
  str x0, [x13]
  mov w11, #ORIGIN_LABEL
  bl __hauberk_sign
  mov x10, sp
  stp x19, x20, [sp, #-.Lsize]!
  .cfi_def_cfa_offset .Lsize
  stp x21, x22, [sp, #8 * 2]
  stp x23, x24, [sp, #8 * 4]
  stp x25, x26, [sp, #8 * 6]
  stp x27, x28, [sp, #8 * 8]
  stp x29, x9, [sp, #8 * 10]
  stp x10, x0, [sp, #8 * 12]
  stp d8, d9, [sp, #8 * 14]
  stp d10, d11, [sp, #8 * 16]
  stp d12, d13, [sp, #8 * 18]
  stp d14, d15, [sp, #8 * 20]
  .if \is_context
    stp x9, xzr, [sp, #RESUMPTION_SIZE]
  .elseif \also
    ldr x11, [x0, #\also]
    ldr x12, [x0, #\and]
    stp x11, x12, [sp, #RESUMPTION_SIZE]
  .endif
  mov x11, sp
  mov x12, x9
  mov x15, #.Lsize
  bl __hauberk_mac_blocks
  add sp, sp, #.Lsize
  .cfi_def_cfa_offset 0
  str x15, [x0, #\seal]
  mov x30, x9
  .cfi_restore x30
.endm
