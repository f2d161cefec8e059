// The MAC routines. docs/formats.md gives the construction and the calling
// convention. They come in three forms, which differ in where they get the key:
//
//   immediate  A template of the key page, with placeholders for the key.
//   hidden     A template that loads the key through the GS base (hidden_key.c).
//   spare      Code of each module, which loads the spare copy of a hidden key.
//              A hidden routine goes there if the GS base is not ours.
//
// Each template exists in SSE encoding, and in VEX encoding for processors with
// AVX, some of which stall when the two are mixed.

#include "layout.h"
#include "pointers/store_layout.h"
#include "macros.inc"

#define KIND_BLOCKS 3
#define KIND_POINTER 0x80

#define IMMEDIATE 0
#define HIDDEN 1
#define SPARE 2

// Where a hidden key's page has the key for each kind.
#define KEY_AT(kind) (16 * ((kind) / KIND_POINTER))
#define PLACEHOLDER(index) (PLACEHOLDER_KEY + ((index) << PLACEHOLDER_INDEX_SHIFT))
#define PLACEHOLDER_KEY_LOW PLACEHOLDER(0)
#define PLACEHOLDER_KEY_HIGH PLACEHOLDER(1)

.macro LOAD_KEY placeholder, at, to
  .if .Lform == IMMEDIATE
    movabs $\placeholder, \to
  .elseif .Lform == HIDDEN
    mov %gs:\at - BASE_MARK, \to
  .else
    mov __hauberk_state + STATE_STORE(%rip), \to
    mov SPARE_FROM_STORE + \at(\to), \to
  .endif
.endm

.macro KEY_LOW to
  LOAD_KEY PLACEHOLDER_KEY_LOW, 0, \to
.endm

// With the kind in its top byte.
.macro KEY_HIGH kind, to
  LOAD_KEY (PLACEHOLDER_KEY_HIGH + (\kind << 56)), (KEY_AT(\kind) + 8), \to
.endm

// The rotation brings together the bits that all our bases have in common: those
// above the hiding places, and the mark.
#define PLACE_SHIFT (HIDING_PLACE_BITS + 12)
.macro UNLESS_OUR_BASE target, scratch=r10
  rdgsbase %\scratch
  ror $PLACE_SHIFT, %\scratch
  cmp $BASE_MARK << (64 - PLACE_SHIFT) | FIRST_HIDING_PLACE >> PLACE_SHIFT, %\scratch\()d
  jne \target
.endm

.macro BEGIN routine, page, offset, scratch=r10
  .if .Lform == SPARE
FUNCTION __hauberk_spare_\routine
    cmpb $0, __hauberk_spare_is_open(%rip)
    jne 3f
    call __hauberk_lacks_key
    jmp __hauberk_\routine
3:
  .else
    .org \page + \offset, 0xcc
  .endif
  .if .Lform == HIDDEN
    UNLESS_OUR_BASE (\page + DETOURS + DETOUR_SIZE * .Ldetour_\routine), \scratch
  .endif
.endm

.macro CLOSE routine
  .if .Lform == SPARE
END __hauberk_spare_\routine
  .endif
.endm

.set .Lcount, 0
.irp routine, DETOURED
  .set .Ldetour_\routine, .Lcount
  .set .Lcount, .Lcount + 1
.endr

// The low word and r11 -> xmm15, a block, whitened.
.macro FIRST_BLOCK vex, kind, low=%rax
  .if .Lform == HIDDEN
    SET_LOW_WORD \vex, "\low"
    INSERT \vex, 1, %r11
    MIX \vex, pxor, %gs:(KEY_AT(\kind)-BASE_MARK)
    .exitm
  .endif
  KEY_LOW %r10
  xor \low, %r10
  SET_LOW_WORD \vex, %r10
  KEY_HIGH \kind, %r10
  xor %r11, %r10
  INSERT \vex, 1
.endm

.macro SET_LOW_WORD vex, from
  .if \vex
    vmovq \from, %xmm15
  .else
    movq \from, %xmm15
  .endif
.endm

.macro INSERT vex, lane, from=%r10
  .if \vex
    vpinsrq $\lane, \from, %xmm15, %xmm15
  .else
    pinsrq $\lane, \from, %xmm15
  .endif
.endm

.macro LOW_WORD vex, to
  .if \vex
    vmovq %xmm15, \to
  .else
    movq %xmm15, \to
  .endif
.endm

.macro HIGH_WORD vex, to
  .if \vex
    vpextrq $1, %xmm15, \to
  .else
    pextrq $1, %xmm15, \to
  .endif
.endm

.macro MIX vex, op, operand
  .if \vex
    v\op \operand, %xmm15, %xmm15
  .else
    \op \operand, %xmm15
  .endif
.endm

.macro NINE_ROUNDS vex, page
  .irp round, 0, 1, 2, 3, 4, 5, 6, 7, 8
    MIX \vex, aesenc, (\page+KEY_PAGE_SIZE+16*\round)(%rip)
  .endr
.endm

.macro PERMUTE vex, page
  NINE_ROUNDS \vex, \page
  MIX \vex, aesenclast, (\page+KEY_PAGE_SIZE+16*9)(%rip)
.endm

// xmm15, permuted -> r11, the tag.
.macro WHITEN vex, scratch=%r10
  LOW_WORD \vex, \scratch
  KEY_LOW %r11
  xor \scratch, %r11
.endm

// Both at once, for the last block.
.macro TAG vex, page, scratch=%r10
  .if .Lform == HIDDEN
    NINE_ROUNDS \vex, \page
    MIX \vex, aesenclast, %gs:(LAST_ROUND_KEY_AT-BASE_MARK)
    LOW_WORD \vex, %r11
  .else
    PERMUTE \vex, \page
    WHITEN \vex, \scratch
  .endif
.endm

// The permutation is public, so its whole output would give the key away: wipe it.
.macro FINISH vex
  xor %r10d, %r10d
  MIX \vex, pxor, %xmm15
  ret
.endm

#include "window.inc"

.macro SPREAD_R10 to
  vmovq %r10, %xmm\to
  vpbroadcastq %xmm\to, %ymm\to
.endm

.macro SPREAD word, to
  movabs $\word, %r10
  SPREAD_R10 \to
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
  .if .Lform == HIDDEN
    UNLESS_OUR_BASE 2f
  .endif
  SPREAD ((1 << ENTRY_MAC_SHIFT) - (1 << ENTRY_LABEL_SHIFT)), 10
  SPREAD ((1 << ENTRY_LABEL_SHIFT) - 1), 11
  SPREAD (-(1 << ENTRY_MAC_SHIFT)), 9
  SPREAD ((1 << ADDRESS_BITS) - 1), 8
  vmovq %rax, %xmm12
  vpbroadcastq %xmm12, %ymm12
  KEY_HIGH KIND_POINTER, %r10
  SPREAD_R10 14
  KEY_LOW %r10
  SPREAD_R10 15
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
2:
  ret
.endm

.macro ROUTINES page, vex
  SPILL spill, \page, ROUTINE_SPILL, \vex, 0

  .if .Lform != SPARE
    .org \page + ROUTINE_ANCHOR, 0xcc
    ANCHOR_ROUTINE PLACEHOLDER_ANCHOR
  .endif

  BEGIN mac_pointer, \page, ROUTINE_MAC_POINTER
  FIRST_BLOCK \vex, KIND_POINTER
.Llast_block\@:
  TAG \vex, \page
  FINISH \vex
  CLOSE mac_pointer

  BEGIN mac_entry, \page, ROUTINE_MAC_ENTRY
  FIRST_BLOCK \vex, KIND_POINTER
  TAG \vex, \page
  xor %r11, %r9
  xor %r10d, %r10d
  xor %r11d, %r11d
  MIX \vex, pxor, %xmm15
  shr $ENTRY_MAC_SHIFT, %r9
  mov $0, %r9d
  ret
  CLOSE mac_entry

  // Each word has a block of its own, so that none waits for another. rax and rdx
  // collect their sum.
  BEGIN mac_blocks, \page, ROUTINE_MAC_BLOCKS
  xor %edx, %edx
1:
  FIRST_BLOCK \vex, KIND_BLOCKS, "-8(%r9,%r11)"
  PERMUTE \vex, \page
  LOW_WORD \vex, %r10
  xor %r10, %rax
  HIGH_WORD \vex, %r10
  xor %r10, %rdx
  sub $8, %r11
  jnz 1b
  mov %rdx, %r11
  FIRST_BLOCK \vex, KIND_POINTER
  xor %eax, %eax
  xor %edx, %edx
  jmp .Llast_block\@
  CLOSE mac_blocks

  .if .Lform != SPARE
    .org \page + ROUTINE_FINISHED, 0xcc
    ret
  .endif

  FILL fill, \page, ROUTINE_FILL, \vex, 0
  SPILL spill_frame, \page, ROUTINE_SPILL_FRAME, \vex, 1
  FILL fill_frame, \page, ROUTINE_FILL_FRAME, \vex, 1
.endm

.macro TEMPLATE name, form, vex
  .set .Lform, \form
SYMBOL \name, @object
.L\name:
  ROUTINES .L\name, \vex

  .org .L\name + ROUTINE_MAC_BATCH, 0xcc
  .if \vex
    BATCH .L\name
  .endif
  .org .L\name + TEMPLATE_SIZE, 0xcc
  .size \name, . - \name
.endm

  .text
  .set .Lform, SPARE
  ROUTINES __hauberk_key_page, 0

  .section TEMPLATES_SECTION, "a", @progbits
TEMPLATE __hauberk_template_sse, IMMEDIATE, 0
TEMPLATE __hauberk_template_vex, IMMEDIATE, 1
TEMPLATE __hauberk_template_hidden_sse, HIDDEN, 0
TEMPLATE __hauberk_template_hidden_vex, HIDDEN, 1

SYMBOL __hauberk_template_secret, @object
.Lsecret:
  .irp kind, KIND_BLOCKS, KIND_POINTER
    .org .Lsecret + KEY_AT(\kind)
    .quad PLACEHOLDER_KEY_LOW, PLACEHOLDER_KEY_HIGH + (\kind << 56)
  .endr
  .irp framed, 0, 1
    .org .Lsecret + SPILL_KEY_AT(\framed)
    .quad PLACEHOLDER(2), PLACEHOLDER(3) + (KIND_SPILL(\framed) << 56)
  .endr
  .org .Lsecret + LAST_ROUND_KEY_AT
  .quad PLACEHOLDER_KEY_LOW, 0
  .org .Lsecret + SECRET_SIZE
  .size __hauberk_template_secret, SECRET_SIZE

.macro JUMP_BY scratch, place
  movabs $PLACEHOLDER_ANCHOR, \scratch
  add $\place, \scratch
  notrack jmp *\scratch
.endm

.macro JUMP_TO routine, scratch=%r10
  .org .Ljumps + \routine, 0xcc
  JUMP_BY \scratch, \routine
.endm

// A spill has no free register until its first instruction has run, which is as
// long in either encoding.
.macro JUMP_INTO_SPILL routine
  .org .Ljumps + \routine, 0xcc
  SET_LOW_WORD 0, %r14
1:
  JUMP_BY %r14, (1b-.Ljumps)
.endm

// For a module that cannot map the key page a second time.
SYMBOL __hauberk_template_jumps, @object
.Ljumps:
  JUMP_INTO_SPILL ROUTINE_SPILL
  .org .Ljumps + ROUTINE_ANCHOR, 0xcc
  ANCHOR_ROUTINE PLACEHOLDER_ANCHOR
  JUMP_TO ROUTINE_MAC_POINTER
  JUMP_TO ROUTINE_MAC_ENTRY
  JUMP_TO ROUTINE_MAC_BLOCKS
  .org .Ljumps + ROUTINE_FINISHED, 0xcc
  ret
  JUMP_TO ROUTINE_FILL, %r14
  JUMP_INTO_SPILL ROUTINE_SPILL_FRAME
  JUMP_TO ROUTINE_FILL_FRAME, %r14
  JUMP_TO ROUTINE_MAC_BATCH
  .org .Ljumps + TEMPLATE_SIZE, 0xcc
  .size __hauberk_template_jumps, . - __hauberk_template_jumps
