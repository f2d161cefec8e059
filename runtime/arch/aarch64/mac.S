// The templates of the key page. docs/arm64-formats.md gives the constructions and
// the calling convention.
//
// The guard of signals runs an interrupted routine to its `ret`. So none leaves
// the page or changes sp or x30, and each wipes what it must not show before that.

#include "abi/pointers.h"
#include "pointers/store_layout.h"
#include "macros.inc"

// A tag of a spill has these bits set, so that it is no address.
#define SPILL_MARK (0xff80 << ADDRESS_BITS)

.macro BEGIN offset
  .org .Lpage + \offset
.endm

// x15: the tag.
.macro STORE_WINDOW
  stp x15, x27, [x14, #AREA_TAG]
  str x28, [x14, #AREA_NEWEST]
  mov x27, #0
  mov x28, #0
.endm

// x28: the tag to compare with. x27 and x17: the area's window, which is read once.
.macro LOAD_WINDOW
  cbnz x28, 1f
  ldr x28, [x14, #AREA_TAG]
1:
  ldp x27, x17, [x14, #AREA_OLDER]
.endm

// Each form has the macros SPILL_TAG, POINTER_TAG and SEAL, which leave their
// result in x15.
.macro TEMPLATE name, form
  .balign 4
SYMBOL \name, @object
  .set .Lpage, \name

  BEGIN ROUTINE_SPILL
  SPILL_TAG_\form x28
  STORE_WINDOW
  ret

  BEGIN ROUTINE_FILL
  LOAD_WINDOW
  SPILL_TAG_\form x17
  cmp x15, x28
  mov x28, x17
  mov x15, #0
  ret

  BEGIN ROUTINE_ANCHOR
  bti c
  b 1f
  ret
1:
  LOAD_WORD x15, PLACEHOLDER_ANCHOR
  ret

  BEGIN ROUTINE_MAC_POINTER
  POINTER_TAG_\form
  ret

  BEGIN ROUTINE_MAC_ENTRY
  POINTER_TAG_\form
  eor x15, x15, x14
  tst x15, #-(1 << ENTRY_MAC_SHIFT)
  mov x15, #0
  ret

  BEGIN ROUTINE_MAC_BLOCKS
  SEAL_\form
  mov x12, #0
  mov x14, #0
  mov x16, #0
  mov x17, #0
  ret

  BEGIN ROUTINE_FINISHED
  ret
  BEGIN TEMPLATE_SIZE
  .size \name, . - \name
.endm

#include "aes.inc"
#include "pacga.inc"

  .section .rodata
TEMPLATE __hauberk_template_pacga, PACGA
TEMPLATE __hauberk_template_aes, AES
