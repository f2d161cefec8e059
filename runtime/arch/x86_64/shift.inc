// How far a function lowers its stack pointer under `jitter`. This routine is
// part of page.S. It leaves the shift in r11, and changes r10, xmm15 and the
// flags.
//
// All that follows waits for the stack pointer, so a draw must be quick: it is
// the top of a linear congruential generator. That starts from a MAC, and goes
// through another about once in 128 steps. The generator is chosen by the stack's
// address, so threads seldom share one. If they do they may repeat a draw.

#define GENERATORS_ALIGNMENT 1 << CACHE_LINE_BITS
#define SMALL_STACK_BITS 16
#define MULTIPLIER -0x61c8864b // near the golden ratio's, and 5 modulo 8

// `state`: its address. `table` is overwritten.
.macro FIND_GENERATOR state, table
  mov %rsp, %\state
  shr $SMALL_STACK_BITS, %\state
  imul $MULTIPLIER, %\state\()d, %\state\()d
  shr $32 - SHIFT_GENERATOR_BITS, %\state\()d
  shl $CACHE_LINE_BITS, %\state\()d
  lea __hauberk_shift_generators(%rip), %\table
  add %\table, %\state
.endm

  .org __hauberk_key_page + ROUTINE_DRAW_SHIFT, 0xcc
SYMBOL __hauberk_draw_shift, @function
  FIND_GENERATOR r10, r11
  imul $MULTIPLIER, (%r10), %r11d
  test %r11b, %r11b
  jz 2f
1:
  inc %r11d
  mov %r11d, (%r10)
  shr $32 - 8, %r11d
  and $SHIFT_MASK, %r11d
  ret
2:
  movabs $FACT(FACT_DRAW), %r10
  or %r10, %r11
  call __hauberk_mac_pointer
  movd %r11d, %xmm15
  FIND_GENERATOR r10, r11
  movd %xmm15, %r11d
  jmp 1b
  .size __hauberk_draw_shift, . - __hauberk_draw_shift
