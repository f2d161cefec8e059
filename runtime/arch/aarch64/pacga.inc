// The MACs of a processor with pointer authentication: a part of mac.S. `pacga`
// gives 32 bits for two words, in the top half of its result. The top 16 bits of
// the second word are a label, which keeps the uses apart.

// No pointer has these labels, nor that of SPILL_MARK.
#define START_LABEL MAKE_LABEL(POINTER_FACT, 4)
#define END_LABEL MAKE_LABEL(POINTER_FACT, 6)

// A chain, whose inner links stay secret. The last link takes the area again, so
// that a collision in the others is of no use at another place.
.macro SPILL_TAG_PACGA newest
  orr x16, x14, #SPILL_MARK
  pacga x15, x15, x16
  pacga x15, x27, x15
  eor x15, x15, x16
  pacga x15, \newest, x15
  eor x15, x16, x15, lsr #32
.endm

.macro POINTER_TAG_PACGA
  pacga x15, x12, x15
.endm

// Starts the chains in x16 and x17 from x12: one for the label in x14, and one for
// the next label.
.macro START_CHAINS
  pacga x16, x12, x14
  orr x14, x14, #1 << ADDRESS_BITS
  pacga x17, x12, x14
.endm

.macro EXTEND_CHAINS word
  pacga x16, \word, x16
  pacga x17, \word, x17
.endm

// There are two chains, since one alone would collide among the seals that a process
// makes. They take the words from the last to the first.
.macro SEAL_PACGA
  mov x14, x15
  movk x14, #START_LABEL, lsl #ADDRESS_BITS
  START_CHAINS
  add x15, x11, x15
  tbz x14, #3, 1f
  ldr x12, [x15, #-8]!
  b 2f
1:
  ldp x12, x14, [x15, #-16]!
  EXTEND_CHAINS x14
2:
  EXTEND_CHAINS x12
  cmp x15, x11
  b.hi 1b
  orr x12, x16, x17, lsr #32
  mov x14, #END_LABEL << ADDRESS_BITS
  START_CHAINS
  orr x15, x16, x17, lsr #32
.endm
