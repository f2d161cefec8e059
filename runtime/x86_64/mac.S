// Templates of the key page: the MAC routines, with placeholders for the key.
// docs/formats.md gives the construction and the calling convention.
//
// There is one in SSE encoding, and one in VEX encoding for processors with AVX,
// some of which stall when the two are mixed.

#include "layout.h"
#include "pointers/store_layout.h"
#include "x86_64/macros.inc"

#define KIND_RETURN 1
#define KIND_FRAME 2
#define KIND_BLOCKS 3
#define KIND_NEAR_FRAME 4
#define KIND_POINTER 0x80

// The low word, and r11 -> xmm15, the first block, whitened.
.macro FIRST_BLOCK vex, kind, low=(%r11)
  movabs $PLACEHOLDER_KEY_LOW, %r10
  xor \low, %r10
  .if \kind == KIND_NEAR_FRAME
    rol $16, %r10
    xor (%rbp), %r10w
    ror $16, %r10
  .endif
  .if \vex
    vmovq %r10, %xmm15
  .else
    movq %r10, %xmm15
  .endif
  movabs $PLACEHOLDER_KEY_HIGH + (\kind << 56), %r10
  xor %r11, %r10
  INSERT \vex, 1
.endm

.macro INSERT vex, lane
  .if \vex
    vpinsrq $\lane, %r10, %xmm15, %xmm15
  .else
    pinsrq $\lane, %r10, %xmm15
  .endif
.endm

.macro LOW_WORD vex, to
  .if \vex
    vmovq %xmm15, \to
  .else
    movq %xmm15, \to
  .endif
.endm

.macro MIX vex, op, operand
  .if \vex
    v\op \operand, %xmm15, %xmm15
  .else
    \op \operand, %xmm15
  .endif
.endm

.macro PERMUTE vex, page
  .irp round, 0, 1, 2, 3, 4, 5, 6, 7, 8
    MIX \vex, aesenc, (\page+KEY_PAGE_SIZE+16*\round)(%rip)
  .endr
  MIX \vex, aesenclast, (\page+KEY_PAGE_SIZE+16*9)(%rip)
.endm

// xmm15 -> r11, the tag. The permutation is public, so its whole output would
// give the key away: wipe it.
.macro FINISH vex
  LOW_WORD \vex, %r10
  movabs $PLACEHOLDER_KEY_LOW, %r11
  xor %r10, %r11
  xor %r10d, %r10d
  MIX \vex, pxor, %xmm15
  ret
.endm

.macro TEMPLATE name, vex
SYMBOL \name, @object
.L\name:
  .org .L\name + ROUTINE_MAC_RETURN, 0xcc
  FIRST_BLOCK \vex, KIND_RETURN
  PERMUTE \vex, .L\name
  FINISH \vex

  .org .L\name + ROUTINE_MAC_FRAME, 0xcc
  // Mostly the frame pointer lies just above the slot. Its low 16 bits then say
  // it all, and fit above the return address.
  mov (%rbp), %r10
  sub %r11, %r10
  shr $16, %r10
  jnz 2f
  cmp 6(%r11), %r10w
  jne 2f
  FIRST_BLOCK \vex, KIND_NEAR_FRAME
1:
  PERMUTE \vex, .L\name
  FINISH \vex
2:
  FIRST_BLOCK \vex, KIND_FRAME
  PERMUTE \vex, .L\name
  // The whitening after the first block and that before the second cancel.
  LOW_WORD \vex, %r10
  xor (%rbp), %r10
  INSERT \vex, 0
  jmp 1b

  .org .L\name + ROUTINE_ANCHOR, 0xcc
  ANCHOR_ROUTINE PLACEHOLDER_ANCHOR

  .org .L\name + ROUTINE_MAC_POINTER, 0xcc
  FIRST_BLOCK \vex, KIND_POINTER, %rax
  PERMUTE \vex, .L\name
  FINISH \vex

  .org .L\name + ROUTINE_MAC_ENTRY, 0xcc
  FIRST_BLOCK \vex, KIND_POINTER, %rax
  PERMUTE \vex, .L\name
  LOW_WORD \vex, %r11
  movabs $PLACEHOLDER_KEY_LOW, %r10
  xor %r10, %r9
  xor %r11, %r9
  xor %r10d, %r10d
  xor %r11d, %r11d
  MIX \vex, pxor, %xmm15
  shr $ENTRY_MAC_SHIFT, %r9
  mov $0, %r9d
  ret

  .org .L\name + ROUTINE_MAC_BLOCKS, 0xcc
  FIRST_BLOCK \vex, KIND_BLOCKS, %rax
  mov %r9, %r10
1:
  PERMUTE \vex, .L\name
  sub $16, %r11
  jb 2f
  MIX \vex, pxor, (%r10)
  add $16, %r10
  jmp 1b
2:
  FINISH \vex

  .org .L\name + ROUTINE_FINISHED, 0xcc
  ret
  .org .L\name + TEMPLATE_SIZE, 0xcc
  .size \name, . - \name
.endm

  .section .rodata
TEMPLATE __hauberk_template_sse, 0
TEMPLATE __hauberk_template_vex, 1

.macro JUMP_TO routine
  .org .Ljumps + \routine, 0xcc
  movabs $PLACEHOLDER_ANCHOR, %r10
  add $\routine, %r10
  notrack jmp *%r10
.endm

// For a module that cannot map the key page a second time.
SYMBOL __hauberk_template_jumps, @object
.Ljumps:
  JUMP_TO ROUTINE_MAC_RETURN
  JUMP_TO ROUTINE_MAC_FRAME
  .org .Ljumps + ROUTINE_ANCHOR, 0xcc
  ANCHOR_ROUTINE PLACEHOLDER_ANCHOR
  JUMP_TO ROUTINE_MAC_POINTER
  JUMP_TO ROUTINE_MAC_ENTRY
  JUMP_TO ROUTINE_MAC_BLOCKS
  .org .Ljumps + ROUTINE_FINISHED, 0xcc
  ret
  .org .Ljumps + TEMPLATE_SIZE, 0xcc
  .size __hauberk_template_jumps, . - __hauberk_template_jumps
