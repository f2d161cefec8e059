// The MACs of a processor with only AES: a part of mac.S. They are those of x86-64,
// but a label leaves no bit for a kind, so each kind starts from a key of its own.
// v30 is the state, and v31 what the next round adds to it first.

// The index of each key's low word.
#define POINTER_KEY 0
#define SPILL_KEY 2
#define WORD_KEY 4

.macro LOAD_KEY_WORD to, index
  LOAD_WORD \to, (PLACEHOLDER_KEY + ((\index) << PLACEHOLDER_INDEX_SHIFT))
.endm

.macro FIRST_BLOCK low, high, key, scratch
  fmov d30, \low
  mov v30.d[1], \high
  LOAD_KEY_WORD \scratch, \key
  fmov d31, \scratch
  LOAD_KEY_WORD \scratch, (\key + 1)
  mov v31.d[1], \scratch
.endm

.macro LOAD_ROUND_KEY round
  ldr q31, .Lpage + KEY_PAGE_SIZE + 16 * \round
.endm

// Each leaves its own round key in v31, yet to be added.
.macro ROUNDS numbers:vararg
  .irp round, \numbers
    aese v30.16b, v31.16b
    aesmc v30.16b, v30.16b
    LOAD_ROUND_KEY \round
  .endr
.endm

.macro ADD_V31
  eor v30.16b, v30.16b, v31.16b
.endm

.macro PERMUTE
  ROUNDS 0, 1, 2, 3, 4, 5, 6, 7, 8
  aese v30.16b, v31.16b
  LOAD_ROUND_KEY 9
  ADD_V31
.endm

// The permutation is public, so its whole output would give the key away: wipe it.
.macro LAST_BLOCK
  PERMUTE
  LOAD_KEY_WORD x15, POINTER_KEY
  fmov d31, x15
  ADD_V31
  fmov x15, d30
  movi v30.2d, #0
  movi v31.2d, #0
.endm

// As in the Pelican MAC, only four rounds lie between the two blocks.
.macro SPILL_TAG_AES newest
  FIRST_BLOCK x15, x14, SPILL_KEY, x15
  ROUNDS 0, 1, 2, 3
  ADD_V31
  fmov d31, x27
  mov v31.d[1], \newest
  LAST_BLOCK
  orr x15, x15, #1 << (SIGNIFICANT_BITS - 1)
.endm

.macro POINTER_TAG_AES
  FIRST_BLOCK x12, x15, POINTER_KEY, x15
  LAST_BLOCK
.endm

// Each word has a block of its own, so that none waits for another. x12 and x17
// collect their sum.
.macro SEAL_AES
  mov x17, #0
1:
  sub x14, x15, #8
  ldr x16, [x11, x14]
  FIRST_BLOCK x16, x15, WORD_KEY, x16
  PERMUTE
  fmov x16, d30
  eor x12, x12, x16
  mov x16, v30.d[1]
  eor x17, x17, x16
  mov x15, x14
  cbnz x15, 1b
  FIRST_BLOCK x12, x17, POINTER_KEY, x15
  LAST_BLOCK
.endm
