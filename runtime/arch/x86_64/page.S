// Each module's place for the key page, and the note that points to it.
//
// Hardened code calls the routines here directly. At start-up the process's one
// key page is mapped over this one, so there is no pointer to the key that an
// intruder could redirect. Until then each routine is a single jump to code
// that starts the runtime, which serves ifunc resolvers and everything else
// that runs before constructors.

#include "abi/jitter.h"
#include "abi/pointers.h"
#include "abi/type_graph.h"
#include "pointers/store_layout.h"
#include "macros.inc"

// BOLT leaves in place what it cannot decode, and LLVM does not know this no-op
// of the 8087. So the page stays whole, and placement.c gets to refuse the rest.
.macro STAY_IN_PLACE
  .byte 0xdb, 0xe0 // fneni
.endm

.macro ROUTINE name, start, end
  .if \start
    STAY_IN_PLACE
  .endif
  .org __hauberk_key_page + \start, 0xcc
  SYMBOL \name, @function
  .size \name, \end - \start
.endm

  .section .text.hauberk.page, "ax", @progbits
  .balign KEY_PAGE_SIZE
SYMBOL __hauberk_key_page, @notype
  // No routine moves the stack pointer, so this also describes the real page.
  .cfi_startproc
ROUTINE __hauberk_spill, ROUTINE_SPILL, ROUTINE_ANCHOR
  jmp .Lstart_spill
ROUTINE __hauberk_key_anchor, ROUTINE_ANCHOR, ROUTINE_MAC_POINTER
  ANCHOR_ROUTINE 0
ROUTINE __hauberk_mac_pointer, ROUTINE_MAC_POINTER, ROUTINE_MAC_ENTRY
  jmp .Lstart_mac_pointer
ROUTINE __hauberk_mac_entry, ROUTINE_MAC_ENTRY, ROUTINE_MAC_BLOCKS
  jmp .Lstart_mac_entry
ROUTINE __hauberk_mac_blocks, ROUTINE_MAC_BLOCKS, ROUTINE_FINISHED
  jmp .Lstart_mac_blocks
ROUTINE __hauberk_mac_finished, ROUTINE_FINISHED, ROUTINE_FILL
  ret
ROUTINE __hauberk_fill, ROUTINE_FILL, ROUTINE_SPILL_FRAME
  jmp .Lstart_fill
ROUTINE __hauberk_spill_frame, ROUTINE_SPILL_FRAME, ROUTINE_FILL_FRAME
  jmp .Lstart_spill_frame
ROUTINE __hauberk_fill_frame, ROUTINE_FILL_FRAME, ROUTINE_MAC_BATCH
  jmp .Lstart_fill_frame
// It is used only after start-up.
ROUTINE __hauberk_mac_batch, ROUTINE_MAC_BATCH, TEMPLATE_SIZE
  ud2
  .org __hauberk_key_page + KEY_PAGE_SIZE, 0xcc
  .cfi_endproc

#include "round_keys.inc"

  .cfi_startproc
// The key page is shared, so it finds a module's own code only at a fixed
// distance. These are for a thread whose GS base does not lead to a hidden key.
  .org __hauberk_key_page + DETOURS
  .irp routine, DETOURED
    jmp __hauberk_spare_\routine
    .balign DETOUR_SIZE, 0xcc
  .endr

#include "shift.inc"

  .irp routine, DETOURED
.Lstart_\routine:
    call __hauberk_start_early
    jmp __hauberk_\routine
  .endr
  .cfi_endproc

#include "landmarks.inc"

// Room for tripwire.c.
NOTE NOTE_TYPE_BLANK, .Lblank_end
.Lblank_end:
