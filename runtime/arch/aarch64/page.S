// Each module's place for the key page, and the note that points to it.
//
// Hardened code calls the routines here directly. At start-up the process's one
// key page is mapped over this one, so the choice between its forms costs nothing
// later, and there is no pointer that an intruder could redirect. Until then each
// routine is a single jump to code that starts the runtime, which serves ifunc
// resolvers and everything else that runs before constructors.

#include "abi/jitter.h"
#include "abi/pointers.h"
#include "abi/type_graph.h"
#include "macros.inc"

.macro ROUTINE name, start, end
  .org __hauberk_key_page + \start
  SYMBOL \name, @function
  .size \name, \end - \start
.endm

  .section .text.hauberk.page, "ax", @progbits
  .balign KEY_PAGE_SIZE
SYMBOL __hauberk_key_page, @notype
  // No routine changes sp or x30, so this also describes the real page.
  .cfi_startproc
ROUTINE __hauberk_spill, ROUTINE_SPILL, ROUTINE_FILL
  b .Lstart_spill
ROUTINE __hauberk_fill, ROUTINE_FILL, ROUTINE_ANCHOR
  b .Lstart_fill
// The page may be replaced while another thread is inside this routine. So the
// real one has its `ret` in the same place.
ROUTINE __hauberk_key_anchor, ROUTINE_ANCHOR, ROUTINE_MAC_POINTER
  bti c
  mov x15, #0
  ret
ROUTINE __hauberk_mac_pointer, ROUTINE_MAC_POINTER, ROUTINE_MAC_ENTRY
  b .Lstart_mac_pointer
ROUTINE __hauberk_mac_entry, ROUTINE_MAC_ENTRY, ROUTINE_MAC_BLOCKS
  b .Lstart_mac_entry
ROUTINE __hauberk_mac_blocks, ROUTINE_MAC_BLOCKS, ROUTINE_FINISHED
  b .Lstart_mac_blocks
ROUTINE __hauberk_mac_finished, ROUTINE_FINISHED, TEMPLATE_SIZE
  ret
  .org __hauberk_key_page + KEY_PAGE_SIZE
  .cfi_endproc

#include "round_keys.inc"

  .cfi_startproc
#include "shift.inc"

  .irp routine, spill, fill, mac_pointer, mac_entry, mac_blocks
.Lstart_\routine:
    ENTER_FRAME
    bl __hauberk_start_early
    LEAVE_FRAME
    b __hauberk_\routine
  .endr
  .cfi_endproc

#include "landmarks.inc"
