// How far a function lowers its stack pointer under `jitter`. This routine is
// part of page.S, and leaves the shift in x15.
//
// All that follows waits for the stack pointer, so a draw must be quick: it is
// the top of a linear congruential generator. That starts from a MAC, and goes
// through another about once in 128 steps. The generator is chosen by the thread
// pointer, so threads seldom share one. If they do they may repeat a draw.

// So that `adrp` alone finds them.
#define GENERATORS_ALIGNMENT SMALLEST_PAGE_SIZE
#define MULTIPLIER 0x9e3779b5 // near the golden ratio's, and 5 modulo 8

  .org __hauberk_key_page + ROUTINE_DRAW_SHIFT
SYMBOL __hauberk_draw_shift, @function
  movz w14, #MULTIPLIER & 0xffff
  movk w14, #MULTIPLIER >> 16, lsl #16
  mrs x15, tpidr_el0
  mul w15, w15, w14
  lsr w15, w15, #32 - SHIFT_GENERATOR_BITS
  adrp x16, __hauberk_shift_generators
  add x16, x16, x15, lsl #CACHE_LINE_BITS
  ldr w15, [x16]
  tst w15, #0xff
  b.eq 2f
1:
  madd w15, w15, w14, w14
  str w15, [x16]
  lsr w15, w15, #32 - 8
  and w15, w15, #SHIFT_MASK
  ret
2:
  movk x15, #FACT_DRAW, lsl #32
  movk x15, #MAKE_LABEL(POINTER_FACT, 0), lsl #ADDRESS_BITS
  CALL_KEEPING_RETURN __hauberk_mac_pointer
  RECALL_RETURN
  lsr x15, x15, #64 - MAC_BITS
  b 1b
  .size __hauberk_draw_shift, . - __hauberk_draw_shift
