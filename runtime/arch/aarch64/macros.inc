// What the assembly files share.

#include "assembly.inc"

  // Code uses each of these only where the processor is known to have it.
  .arch armv8-a+fp+simd+aes+pauth+sve+sme

// What holds of all the assembly: each indirect branch leads to a `bti`, a
// return address is signed while it is in memory, and each return goes to the
// place after the latest call, as a guarded control stack demands.
#define NT_GNU_PROPERTY_TYPE_0 5
#define GNU_PROPERTY_AARCH64_FEATURE_1_AND 0xc0000000
#define FEATURES_BTI_PAC_GCS 7
  .pushsection .note.gnu.property, "a", @note
  .balign 8
  .long 4, 16, NT_GNU_PROPERTY_TYPE_0
  .asciz "GNU"
  .long GNU_PROPERTY_AARCH64_FEATURE_1_AND, 4, FEATURES_BTI_PAC_GCS, 0
  .popsection

.macro TRAP
  brk #1
.endm

// Always four instructions, so that a placeholder has room for any word.
.macro LOAD_WORD to, word
  movz \to, #(\word) & 0xffff
  .irp shift, 16, 32, 48
    movk \to, #((\word) >> \shift) & 0xffff, lsl #\shift
  .endr
.endm

.macro LOAD_ADDRESS to, symbol
  adrp \to, \symbol
  add \to, \to, :lo12:\symbol
.endm

// The frame has `size` bytes, and x29 points to its record, at its start.
.macro ENTER_FRAME size=16
  paciasp
  .cfi_negate_ra_state
  stp x29, x30, [sp, #-\size]!
  .cfi_def_cfa_offset \size
  .cfi_offset x29, -\size
  .cfi_offset x30, 8 - \size
  mov x29, sp
  .cfi_def_cfa_register x29
.endm

// sp must be where ENTER_FRAME left it.
.macro LEAVE_FRAME size=16
  ldp x29, x30, [sp], #\size
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  autiasp
  .cfi_negate_ra_state
.endm

// Where SAVE_REGISTERS keeps x0 to x18, from x29. The flags follow them.
#define SAVED(number) (16 + 8 * (number))
#define SAVED_SIZE SAVED(20)

.macro EACH_SAVED_PAIR op
  \op x0, x1, [sp, #SAVED(0)]
  \op x2, x3, [sp, #SAVED(2)]
  \op x4, x5, [sp, #SAVED(4)]
  \op x6, x7, [sp, #SAVED(6)]
  \op x8, x9, [sp, #SAVED(8)]
  \op x10, x11, [sp, #SAVED(10)]
  \op x12, x13, [sp, #SAVED(12)]
  \op x14, x15, [sp, #SAVED(14)]
  \op x16, x17, [sp, #SAVED(16)]
.endm

#define SAVED_NUMBERS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17

// Leaves the return address in x30, without its signature, and changes x16. Unwinders
// must know of these registers, since a caller may keep its return address in one.
.macro SAVE_REGISTERS
  ENTER_FRAME SAVED_SIZE
  EACH_SAVED_PAIR stp
  .irp number, SAVED_NUMBERS
    .cfi_offset \number, SAVED(\number) - SAVED_SIZE
  .endr
  mrs x16, nzcv
  stp x18, x16, [sp, #SAVED(18)]
  xpaclri
.endm

.macro RESTORE_REGISTERS
  ldp x18, x16, [sp, #SAVED(18)]
  msr nzcv, x16
  EACH_SAVED_PAIR ldp
  .irp number, SAVED_NUMBERS
    .cfi_restore \number
  .endr
  LEAVE_FRAME SAVED_SIZE
.endm

// Calls a routine of the same section, which needs no veneer and keeps x17. So
// the return address stays out of memory.
.macro CALL_KEEPING_RETURN routine
  mov x17, x30
  .cfi_register x30, x17
  bl \routine
.endm

.macro RETURN_BY_X17
  ret x17
  .cfi_restore x30
.endm

// For the code at a label that such a call leads to.
.macro RECALL_RETURN
  .cfi_register x30, x17
  mov x30, x17
  .cfi_restore x30
.endm

// An address in a note. Tools such as patchelf move notes, so it cannot be a
// distance from where the note is now, and the loader cannot relocate what is
// read-only. So all are distances from where the linker put the note's version.
.macro ADDRESS target
  .quad \target - 3b
.endm
