// Templates of the key page: the MAC routines, with placeholders for the key.
// docs/formats.md gives the construction and the calling convention.
//
// There is one in SSE encoding, and one in VEX encoding for processors with AVX,
// some of which stall when the two are mixed.

#include "layout.h"
#include "pointers/store_layout.h"
#include "macros.inc"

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

.macro SPREAD word, to
  movabs $\word, %r10
  vmovq %r10, %xmm\to
  vpbroadcastq %xmm\to, %ymm\to
.endm

// ymm4: four whitened values. ymm5: their labels, whitened as high words. Leaves
// their blocks for the slots in ymm6 in two registers.
.macro BATCH_BLOCKS first, second
  vpxor %ymm6, %ymm5, %ymm\second
  vpunpcklqdq %ymm\second, %ymm4, %ymm\first
  vpunpckhqdq %ymm\second, %ymm4, %ymm\second
.endm

.macro BATCH_ROUND op, page, round
  vbroadcasti128 (\page+KEY_PAGE_SIZE+16*\round)(%rip), %ymm4
  .irp block, 0, 1, 2, 3
    \op %ymm4, %ymm\block, %ymm\block
  .endr
.endm

// r9: a `struct batch`. r11: its count. rax: the distance. ymm0 and ymm1 compute the
// tags for the old slots, and ymm2 and ymm3 those for the new ones.
.macro BATCH page
  SPREAD ((1 << ENTRY_MAC_SHIFT) - (1 << ENTRY_LABEL_SHIFT)), 10
  SPREAD ((1 << ENTRY_LABEL_SHIFT) - 1), 11
  SPREAD (-(1 << ENTRY_MAC_SHIFT)), 9
  SPREAD ((1 << ADDRESS_BITS) - 1), 8
  vmovq %rax, %xmm12
  vpbroadcastq %xmm12, %ymm12
  SPREAD (PLACEHOLDER_KEY_HIGH + (KIND_POINTER << 56)), 14
  SPREAD PLACEHOLDER_KEY_LOW, 15
  xor %r10d, %r10d
1:
  vmovdqu 2 * 8 * BATCH_ROOM(%r9), %ymm13
  vpxor (%r9), %ymm15, %ymm4
  vpand %ymm10, %ymm13, %ymm7
  vpsllq $ADDRESS_BITS - ENTRY_LABEL_SHIFT, %ymm7, %ymm5
  vpxor %ymm14, %ymm5, %ymm5
  vpand 8 * BATCH_ROOM(%r9), %ymm8, %ymm6
  BATCH_BLOCKS 0, 1
  vpaddq %ymm12, %ymm6, %ymm6
  vpand %ymm8, %ymm6, %ymm6
  BATCH_BLOCKS 2, 3
  vpand %ymm11, %ymm6, %ymm6
  vpor %ymm6, %ymm7, %ymm7
  .irp round, 0, 1, 2, 3, 4, 5, 6, 7, 8
    BATCH_ROUND vaesenc, \page, \round
  .endr
  BATCH_ROUND vaesenclast, \page, 9
  vpunpcklqdq %ymm1, %ymm0, %ymm0
  vpunpcklqdq %ymm3, %ymm2, %ymm2
  vpxor %ymm15, %ymm13, %ymm13
  vpand %ymm9, %ymm13, %ymm13
  vpand %ymm9, %ymm0, %ymm0
  vpcmpeqq %ymm13, %ymm0, %ymm0
  vpxor %ymm15, %ymm2, %ymm2
  vpand %ymm9, %ymm2, %ymm2
  vpor %ymm7, %ymm2, %ymm2
  vpand %ymm0, %ymm2, %ymm2
  vmovdqu %ymm2, (%r9)
  add $8 * BATCH_STEP, %r9
  sub $BATCH_STEP, %r11
  jg 1b
  vzeroall
  xor %r11d, %r11d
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

  .org .L\name + ROUTINE_MAC_BATCH, 0xcc
  .if \vex
    BATCH .L\name
  .endif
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
  JUMP_TO ROUTINE_MAC_BATCH
  .org .Ljumps + TEMPLATE_SIZE, 0xcc
  .size __hauberk_template_jumps, . - __hauberk_template_jumps
