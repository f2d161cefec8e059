// The routines that hardened code calls for `pointers`. docs/formats.md says what
// each takes, and docs/arm64-formats.md in which registers. They change only x14
// to x17, x30, v30, v31, the flags, x12 where they answer in it, and x11 where that
// is no input. Their quick paths use no stack.
//
// No step looks at the top byte of a slot's address. pointers/store.c says why they
// need no barriers.

#include "abi/pointers.h"
#include "pointers/store_layout.h"
#include "macros.inc"

#define BUCKET_BITS 15
#define HINT_BITS 16
#define LABEL_BITS 16
#define PAGE_NUMBER_BITS (REGION_SHIFT - LEAF_SHIFT)
.if 1 << BUCKET_BITS != BUCKETS || 1 << HINT_BITS != HINTS_SIZE || HINT_SIGNED_PAGE != 1
  .error "the assembly must find the store's rows"
.endif

.macro LOAD_SHORT_CUT to, offset=0
  adrp \to, __hauberk_short_cuts
  ldr \to, [\to, :lo12:__hauberk_short_cuts + \offset]
.endm

// x16: the first region in the bucket of the slot. These four change x14 and x17.
.macro FIRST_REGION missing, slot=x13
  LOAD_SHORT_CUT x16, STATE_BUCKETS
  ubfx x14, \slot, #REGION_SHIFT, #BUCKET_BITS
  ldr x16, [x16, x14, lsl #3]
  cbz x16, \missing
.endm

// From that region to the leaf, and the slot's index in x14. A leaf that is missing
// goes to `none` with the zero flag set, and a marked one without.
.macro FIND_INDEX none, slot=x13
  and x14, \slot, #8
  ubfx x17, \slot, #LEAF_SHIFT, #PAGE_NUMBER_BITS
  add x16, x16, x14, lsl #PAGE_NUMBER_BITS
  add x16, x16, x17, lsl #3
  ldr x16, [x16, #REGION_LEAVES]
  cmp x16, #0
  b.le \none
  ubfx x14, \slot, #4, #8
  add x14, x16, x14
  ldrb w14, [x14, #LEAF_INDEXES]
.endm

// From those two to the entry, at [x16, x17].
.macro INDEX_TO_ENTRY
  lsr w17, w14, #CHUNK_SHIFT
  add x17, x16, x17, lsl #3
  ldr x17, [x17, #LEAF_CHUNKS]
  add x16, x16, x14, lsl #3
.endm

// All of that. `unknown` is for the rare cases that only C can settle.
.macro FIND_ENTRY unknown, missing, slot=x13
  FIRST_REGION \missing, \slot
  ldr x17, [x16, #REGION_KEY]
  ubfx x14, \slot, #REGION_SHIFT, #SIGNIFICANT_BITS - REGION_SHIFT
  cmp x14, x17
  b.ne \unknown
  FIND_INDEX .Lno_leaf\@, \slot
  cbnz w14, .Lfound\@
  ldrb w14, [x16, #LEAF_IS_FULL]
  cmp w14, #0
.Lno_leaf\@:
  b.eq \missing
  b \unknown
.Lfound\@:
  INDEX_TO_ENTRY
.endm

// x15: what a tag is bound to: the low 16 bits of `label`, and the slot.
.macro BIND label
  lsl x15, \label, #ADDRESS_BITS
  bfxil x15, x13, #0, #ADDRESS_BITS
.endm

// Goes to `near` if x12 points into the code of this module or of the program. It
// changes x16 and x17, and keeps the flags.
.macro IF_NEAR_CODE near
  .irp range, STATE_OWN_CODE, STATE_PROGRAM_CODE
    adrp x16, __hauberk_state
    ldp x16, x17, [x16, #\range]
    sub x16, x12, x16
    sub x17, x12, x17
    bic x17, x17, x16
    tbnz x17, #63, \near
  .endr
.endm

.macro LOAD_INVALID to
  movn \to, #~INVALID_POINTER & 0xffff
  movk \to, #(INVALID_POINTER >> 16) & 0xffff, lsl #16
.endm

// Calls C with x12, x13, x11, the return address, x15 and x14. The result goes to
// the register with the number `result`. The flags stay.
.macro CALL_C function, result=15
  SAVE_REGISTERS
  mov x0, x12
  mov x1, x13
  mov x2, x11
  mov x3, x30
  mov x4, x15
  mov x5, x14
  bl \function
  str x0, [sp, #SAVED(\result)]
  RESTORE_REGISTERS
.endm

// The local label is for tbz and tbnz, whose relocation mold 1.10 lacks.
.macro WRAP name, function, result=15
FUNCTION \name
.L\name:
  CALL_C \function, \result
  ret
END \name
.endm

// The audit knows these routines by their places.
.macro AT offset
  .org __hauberk_preserving_start + \offset
.endm

// For one whose place is too small.
.macro JUMP_AT offset, name
AT \offset
FUNCTION \name
  b \name\()_slowly
END \name
.endm

// x15: where the ticket is, and w14: the salt -> x16: that place, and x15: the ticket.
.macro COMPUTE_TICKET
  mov x16, x15
  bfi x15, x14, #ADDRESS_BITS, #LABEL_BITS
  CALL_KEEPING_RETURN __hauberk_mac_pointer
.endm

// These two keep the flags at no cost.
.macro HOLD
  tbnz w14, #0, .Lhold_if_near // SALT_MAY_BE_OUTSIDE
  HOLD_ANYWAY
.endm

.macro HOLD_ANYWAY
  COMPUTE_TICKET
  str x15, [x16]
  RETURN_BY_X17
.endm

.macro RECHECK failed
  COMPUTE_TICKET
  ldr x30, [x16]
  eor x15, x15, x30
  cbnz x15, \failed
  RETURN_BY_X17
.endm

  .text
  .p2align 6
SYMBOL __hauberk_preserving_start, @notype
  TRAP // so that debuggers do not take it for a name of what follows

// x13: the slot. x15: the address of the site.
AT POINTERS_CHECK
FUNCTION __hauberk_check
  cbz x12, 2f
1:
  // An entry from another region of the bucket has the wrong MAC.
  FIRST_REGION .Lcheck_by_value
  FIND_INDEX .Lcheck_by_value
  cbz w14, .Lcheck_by_value
  INDEX_TO_ENTRY
  ldr x14, [x16, x17]
  mov x16, x15
  ldrh w15, [x15]
  BIND x15
  CALL_KEEPING_RETURN __hauberk_mac_entry
  b.ne 3f
  RETURN_BY_X17
2:
  // Either word of a pointer to a member function has a tag even if it is 0.
  ldrh w14, [x15]
  cmp w14, #MAKE_LABEL(POINTER_MEMBER, 0)
  b.hs 1b
  ret
3:
  RECALL_RETURN
  mov x15, x16

// The value has no tag in its slot. The weaker check may have taken it before.
// rules.c has the same steps, and all other rules.
.Lcheck_by_value:
  mov x11, x15
  ldr x15, [x15]
  mov w14, #SITE_FOREIGN | SITE_INFERRED
  tst w15, w14
  b.eq __hauberk_check_slowly
  adrp x16, __hauberk_state
  ldr x16, [x16, #STATE_STORE]
  cbz x16, __hauberk_check_slowly
  ror x15, x15, #SITE_NODE_SHIFT
  add w14, w12, w15, lsl #3
  and w14, w14, #8 * (ACCEPTANCES - 1)
  ldr x14, [x16, x14] // STORE_ACCEPTANCES is 0
  mov x16, #FIRST_ACCEPTANCE_LABEL << ADDRESS_BITS
  orr x15, x15, x16
  CALL_KEEPING_RETURN __hauberk_mac_entry
  b.ne 4f
  RETURN_BY_X17
4:
  RECALL_RETURN
  b __hauberk_check_slowly
END __hauberk_check

// x13: the slot. Leaves the label of its tag in x15, or 0.
AT POINTERS_LABEL
FUNCTION __hauberk_label
  FIND_ENTRY 3f, 2f
  ldr x14, [x16, x17]
  cbz x14, 2f
  ubfx x16, x14, #ENTRY_LABEL_SHIFT, #LABEL_BITS
  BIND x16
  CALL_KEEPING_RETURN __hauberk_mac_entry
  b.ne 1f
  mov x15, x16
  RETURN_BY_X17
1:
  RECALL_RETURN
2:
  mov x15, #0
  LOAD_INVALID x12
  ret
3:
  CALL_C __hauberk_find_label
  mov w15, w15
  cbz w15, 2b
  ret
END __hauberk_label

// x13: the slot. x11: the site, or 0 to erase.
AT POINTERS_SIGN
FUNCTION __hauberk_sign
  tst w11, #-SITE_SHARED
  b.ne __hauberk_sign_slowly
  and w14, w11, #LABEL_MASK
  cmp w14, #MAKE_LABEL(POINTER_ADJUSTMENT, 0)
  b.hs 2f
  cbz w11, 3f
  cbz x12, 5f
  IF_NEAR_CODE 1f
  LOAD_INVALID x16
  cmp x12, x16
  b.eq 3f
  b __hauberk_sign_slowly
5:
  cmp w14, #MAKE_LABEL(POINTER_MEMBER, 0)
  b.lo 3f
2:
  cbz x12, __hauberk_sign_slowly
  LOAD_INVALID x16
  cmp x12, x16
  b.eq 3f
1:
  LOAD_SHORT_CUT x16
  ubfx x14, x12, #SIGNED_PAGES_SHIFT, #HINT_BITS
  ldrb w14, [x16, x14]
  tbz w14, #0, .L__hauberk_sign_slowly
.Lwrite_tag:
  tst x13, #7
  b.ne __hauberk_sign_slowly
  FIND_ENTRY __hauberk_sign_slowly, __hauberk_sign_slowly
  add x16, x16, x17
  BIND x11
  CALL_KEEPING_RETURN __hauberk_mac_pointer
  and x15, x15, #-(1 << ENTRY_MAC_SHIFT)
  bfi x15, x11, #ENTRY_LABEL_SHIFT, #LABEL_BITS
  str x15, [x16]
  RETURN_BY_X17
3:
  FIND_ENTRY __hauberk_sign_slowly, 4f
  str xzr, [x16, x17]
4:
  ret
END __hauberk_sign

// x15: where the ticket goes. w14: the salt.
AT POINTERS_HOLD
FUNCTION __hauberk_hold
  HOLD
.Lhold_if_near:
  IF_NEAR_CODE 1f
  cbnz x12, __hauberk_hold_slowly
1:
  HOLD_ANYWAY
END __hauberk_hold

AT POINTERS_RECHECK
FUNCTION __hauberk_recheck
  RECHECK .Lwrong_ticket
// The slow routine takes the ticket's binding, and the caller's address with its
// top bit set in recover mode.
.Lwrong_ticket:
  RECALL_RETURN
1:
  mov x15, x16
  bfi x15, x14, #ADDRESS_BITS, #LABEL_BITS
  mov x14, x17
  b __hauberk_recheck_slowly
.Lwrong_ticket_recovering:
  RECALL_RETURN
  orr x17, x17, #1 << 63
  b 1b
END __hauberk_recheck

AT POINTERS_HOLD_KEEPING_FLAGS
FUNCTION __hauberk_hold_keeping_flags
  HOLD
END __hauberk_hold_keeping_flags

AT POINTERS_RECHECK_KEEPING_FLAGS
FUNCTION __hauberk_recheck_keeping_flags
  RECHECK .Lwrong_ticket
END __hauberk_recheck_keeping_flags

AT POINTERS_RECHECK_RECOVERING
FUNCTION __hauberk_recheck_recovering
  RECHECK .Lwrong_ticket_recovering
END __hauberk_recheck_recovering

JUMP_AT POINTERS_ACCEPT, __hauberk_accept
JUMP_AT POINTERS_LEND, __hauberk_lend
JUMP_AT POINTERS_BAD_USE, __hauberk_bad_use
JUMP_AT POINTERS_BAD_ESCAPE, __hauberk_bad_escape

// x13: where to. x15: where from.
  .p2align 4
FUNCTION __hauberk_copy
  FIND_ENTRY .Lcopy_slowly, 1f, x15
  ldr x14, [x16, x17]
  cbz x14, 1f
  ubfx x11, x14, #ENTRY_LABEL_SHIFT, #LABEL_BITS
  bfi x15, x11, #ADDRESS_BITS, #LABEL_BITS
  CALL_KEEPING_RETURN __hauberk_mac_entry
  RECALL_RETURN
  b.eq .Lwrite_tag
1:
  ret
.Lcopy_slowly:
  mov x11, x15
  b __hauberk_copy_slowly
END __hauberk_copy

// x16: the hints. Leaves those for the address's line in w14.
.macro HINTS_OF_LINE address
  ubfx x14, \address, #TAGGED_LINES_SHIFT, #HINT_BITS
  ldrb w14, [x16, x14]
.endm

.macro IF_QUARTER_HAS_TAGS address
  HINTS_OF_LINE \address
  ubfx x15, \address, #QUARTER_SHIFT, #TAGGED_LINES_SHIFT - QUARTER_SHIFT
  lsr w14, w14, w15
  tbnz w14, #FIRST_QUARTER_BIT, .L__hauberk_move_slowly
.endm

// x12: a size. x13: where to. x11: where from. Most copies hold no pointer. For a
// short one, the hints of its lines make sure.
  .p2align 4
FUNCTION __hauberk_move
  subs x17, x12, #8
  b.lo 2f
  add x17, x11, x17
  LOAD_SHORT_CUT x16
  cmp x12, #SHORT_COPY
  b.hi 3f
  // Its first, its last and its middle word are in all the quarters that it has.
  IF_QUARTER_HAS_TAGS x11
  IF_QUARTER_HAS_TAGS x17
  add x17, x17, x11
  lsr x17, x17, #1
  IF_QUARTER_HAS_TAGS x17
2:
  ret
3:
  cmp x12, #8 << TAGGED_LINES_SHIFT
  b.hi __hauberk_move_slowly
1:
  HINTS_OF_LINE x17
  tst w14, #-1 << FIRST_QUARTER_BIT
  b.ne __hauberk_move_slowly
  and x17, x17, #-(1 << TAGGED_LINES_SHIFT)
  sub x17, x17, #1
  cmp x17, x11
  b.pl 1b
  ret
END __hauberk_move

WRAP __hauberk_accept_slowly, __hauberk_answer_again, 12
WRAP __hauberk_lend_slowly, __hauberk_lend_value
WRAP __hauberk_bad_use_slowly, __hauberk_report_use
WRAP __hauberk_bad_escape_slowly, __hauberk_report_escape
WRAP __hauberk_check_slowly, __hauberk_answer_for_slot, 12
WRAP __hauberk_sign_slowly, __hauberk_write_tag
WRAP __hauberk_copy_slowly, __hauberk_copy_tag
WRAP __hauberk_move_slowly, __hauberk_move_tags
WRAP __hauberk_hold_slowly, __hauberk_write_ticket
WRAP __hauberk_recheck_slowly, __hauberk_check_ticket
WRAP __hauberk_sign_data, __hauberk_write_data_tag

FUNCTION __hauberk_check_data
  CALL_C __hauberk_is_valid_data
  and w15, w15, #1
  cmp w15, #1
  ret
END __hauberk_check_data

// For an index beyond a table of places to jump to. It does not come back, but its
// callers may be holding, and have a trap behind the call.
FUNCTION __hauberk_fail_jump
  mov x0, x30
  ENTER_FRAME
  bl __hauberk_report_index
  TRAP
END __hauberk_fail_jump

SYMBOL __hauberk_preserving_end, @notype
  TRAP

// __hauberk_bad_use outside recover mode.
FUNCTION __hauberk_fail_pointer
  mov x3, x30
  ENTER_FRAME
  mov x0, x12
  mov x1, x13
  mov w2, #0
  bl __hauberk_report_use
  TRAP
END __hauberk_fail_pointer
