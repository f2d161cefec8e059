// The MACs of a processor with pointer authentication: a part of mac.S. `pacga`
// gives 32 bits for two words, in the top half of its result. The top 16 bits of
// the second word are a label, which keeps the uses apart.

// No pointer has these labels, nor that of SPILL_MARK.
#define WORD_LABEL MAKE_LABEL(POINTER_FACT, 4)
#define SUM_LABEL MAKE_LABEL(POINTER_FACT, 6)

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

// XORs 64 bits for x12 into `sum`: half for the label in x14, and half for the next.
.macro ADD_WIDE_MAC sum
  pacga x16, x12, x14
  eor \sum, \sum, x16
  eor x14, x14, #1 << ADDRESS_BITS
  pacga x16, x12, x14
  eor \sum, \sum, x16, lsr #32
.endm

// A sum of only 32 bits would collide among the seals that one process makes.
.macro SEAL_PACGA
  mov x17, #0
  mov x14, #WORD_LABEL << ADDRESS_BITS
  ADD_WIDE_MAC x17
1:
  mov x14, x15
  movk x14, #WORD_LABEL, lsl #ADDRESS_BITS
  sub x15, x15, #8
  ldr x12, [x11, x15]
  ADD_WIDE_MAC x17
  cbnz x15, 1b
  mov x12, x17
  mov x14, #SUM_LABEL << ADDRESS_BITS
  ADD_WIDE_MAC x15
.endm
