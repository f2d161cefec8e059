// The MACs of a processor with only AES: a part of mac.S. A label leaves no bit for
// a kind of MAC, so each kind starts from a key of its own.
// v30 is the state, and v31 what the next round adds to it first.

// The index of each key's low word.
#define POINTER_KEY 0
#define SPILL_KEY 2
#define SEAL_KEY 4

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

.macro ROUND
  aese v30.16b, v31.16b
  aesmc v30.16b, v30.16b
.endm

// What lies between two blocks in the Pelican MAC: four rounds with no keys.
.macro FOUR_ROUNDS
  ROUND
  movi v31.2d, #0
  .rept 3
    ROUND
  .endr
.endm

.macro ADD_V31
  eor v30.16b, v30.16b, v31.16b
.endm

.macro PERMUTE
  .irp round, 0, 1, 2, 3, 4, 5, 6, 7, 8
    ROUND
    LOAD_ROUND_KEY \round
  .endr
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

.macro SPILL_TAG_AES newest
  FIRST_BLOCK x15, x14, SPILL_KEY, x15
  FOUR_ROUNDS
  fmov d31, x27
  mov v31.d[1], \newest
  LAST_BLOCK
  orr x15, x15, #1 << (SIGNIFICANT_BITS - 1)
.endm

.macro POINTER_TAG_AES
  FIRST_BLOCK x12, x15, POINTER_KEY, x15
  LAST_BLOCK
.endm

// It takes the words from the last to the first. An odd one has a block to itself.
.macro SEAL_AES
  FIRST_BLOCK x12, x15, SEAL_KEY, x16
  FOUR_ROUNDS
  add x14, x11, x15
  tbz x15, #3, 1f
  ldr d31, [x14, #-8]!
  b 2f
1:
  ldr q31, [x14, #-16]!
2:
  FOUR_ROUNDS
  cmp x14, x11
  b.hi 1b
  LAST_BLOCK
.endm
