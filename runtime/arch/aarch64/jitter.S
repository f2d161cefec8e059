// The random numbers for the places of heap blocks.

#include "abi/jitter.h"
#include "abi/pointers.h"
#include "macros.inc"

  .text
// A C function, for jitter/place.h: some bits of the MAC of a count and a lane.
FUNCTION __hauberk_draw_place
  bti c
  mov x12, x0
  mov w15, w1
  movk x15, #FACT_PLACE, lsl #32
  movk x15, #MAKE_LABEL(POINTER_FACT, 0), lsl #ADDRESS_BITS
  CALL_KEEPING_RETURN __hauberk_mac_pointer
  lsr x0, x15, #64 - MAC_BITS
  and w0, w0, #JITTER_PLACES - 1
  RETURN_BY_X17
END __hauberk_draw_place
