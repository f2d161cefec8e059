// libc must find the caller's own return address and registers, so these seal
// what it is about to save, and jump to it.

#include "guards/guard.inc"
#include "libc_resumption.h"

  .text
.irp name, setjmp, _setjmp, __sigsetjmp
GUARD \name
  .ifc \name, __sigsetjmp
    LOAD_WORD x16, PROBE
    cmp x1, x16
    b.eq 2f
  .endif
  SEAL_CALLER GLIBC_JUMP_SPARE, GLIBC_JUMP_ORIGIN
2:
  TO_NEXT br, \name
END_GUARD \name
.endr

// The probe's frame has its record, and then a jmp_buf.
#define PROBES_WORD(word) (16 + 8 * (word))
#define PROBES_FRAME PROBES_WORD(40)

// Clears the zero flag unless two words of the buffer are as the registers.
.macro EXPECT word, first, second
  ldp x4, x5, [sp, #PROBES_WORD(\word)]
  ccmp x4, \first, #0, eq
  ccmp x5, \second, #0, eq
.endm

.macro EXPECT_VECTORS word, first, second
  fmov x6, \first
  fmov x7, \second
  EXPECT \word, x6, x7
.endm

// Has libc fill a buffer. x0: the secret that it has used. x1: the rotation, or -1 if
// the buffer is not as libc_registers.h says.
FUNCTION __hauberk_probe_setjmp
  ENTER_FRAME PROBES_FRAME
  add x0, sp, #PROBES_WORD(0)
  LOAD_WORD x1, PROBE
  TO_NEXT blr, __sigsetjmp
1:
  ldp x8, x2, [sp, #PROBES_WORD(GLIBC_JUMP_PC - 1)]
  ldr x3, [sp, #PROBES_WORD(GLIBC_JUMP_SP)]
  str xzr, [sp, #PROBES_WORD(GLIBC_JUMP_PC)]
  str xzr, [sp, #PROBES_WORD(GLIBC_JUMP_SP)]
  // The secret drops out of the XOR of the two hidden words. x29 is the stack pointer.
  adr x4, 1b
  eor x4, x4, x29
  eor x2, x2, x3
  mov x1, #GLIBC_JUMP_ROTATION
  cmp x2, x4
  csel x1, xzr, x1, eq
  ror x2, x2, x1
  ror x3, x3, x1
  eor x0, x3, x29
  cmp x2, x4
  ccmp x8, x29, #0, eq
  EXPECT GLIBC_JUMP_X19, x19, x20
  EXPECT GLIBC_JUMP_X19 + 2, x21, x22
  EXPECT GLIBC_JUMP_X19 + 4, x23, x24
  EXPECT GLIBC_JUMP_X19 + 6, x25, x26
  EXPECT GLIBC_JUMP_X19 + 8, x27, x28
  EXPECT_VECTORS GLIBC_JUMP_D8, d8, d9
  EXPECT_VECTORS GLIBC_JUMP_D8 + 2, d10, d11
  EXPECT_VECTORS GLIBC_JUMP_D8 + 4, d12, d13
  EXPECT_VECTORS GLIBC_JUMP_D8 + 6, d14, d15
  csinv x1, x1, xzr, eq
  LEAVE_FRAME PROBES_FRAME
  ret
END __hauberk_probe_setjmp
