// The guard's way into and out of a handler. frames.c does the work.

#include "guards/guard.h"
#include "guards/frames.h"
#include "macros.inc"

#include <asm/unistd.h>

#define SET_MASK 2
#define CONDITION_FLAGS 0xf0000000
#define PC_COLUMN 16
#define DWARF_FIRST_VECTOR 64

// x1: the new set. x2: where the old one goes, or 0.
.macro SET_BLOCKED
  mov x0, #SET_MASK
  mov x3, #8
  mov x8, #__NR_rt_sigprocmask
  svc #0
.endm

  .section .rodata
  .balign 8
all_signals:
  .quad -1

  .text
  .balign ENTRY_POINT_SIZE
// To the unwind table each entry point is a function, since hardened code that
// is handed one may call only the start of a function.
SYMBOL __hauberk_signal_entry, @function
  .set .Lcolumn, 0
  .rept ENTRY_POINTS
    .cfi_startproc
    bti c
    mov x3, #.Lcolumn << ROUTE_COLUMN_SHIFT
    b __hauberk_signal_entered
    .cfi_endproc
    TRAP
    .set .Lcolumn, .Lcolumn + 1
  .endr
  .size __hauberk_signal_entry, . - __hauberk_signal_entry

// Until signals are blocked, another can land here. So nothing moves the stack
// pointer, and the second signal's guard does the work of the first as well.
FUNCTION __hauberk_signal_entered
  // A runtime that passes signals on may have got this address from the kernel.
  // The kernel itself has a frame at sp, and points x29 to a copy of the saved x29
  // and x30 above that. It gives no further arguments without SA_SIGINFO.
  mov x4, #FRAME_SIZE
  add x4, sp, x4
  sub x4, x29, x4
  cmp x4, #LARGEST_FRAME
  b.hs .Lforward
  ldr w4, [sp, #FRAME_RECORDS]
  movz w5, #VECTORS_MAGIC & 0xffff
  movk w5, #VECTORS_MAGIC >> 16, lsl #16
  cmp w4, w5
  b.ne .Lforward
  ldp x4, x5, [x29]
  ldr x6, [sp, #FRAME_REGISTER(29)]
  ldr x7, [sp, #FRAME_REGISTER(30)]
  cmp x4, x6
  ccmp x5, x7, #0, eq
  b.eq 1f
.Lforward:
  b __hauberk_forward_signal
1:
  orr w21, w0, w3
SYMBOL __hauberk_signal_numbered, @notype
  LOAD_ADDRESS x1, all_signals
  sub x2, sp, #16
  SET_BLOCKED
SYMBOL __hauberk_signal_blocked, @notype
  // These may hold key material of the interrupted code.
  .irp number, 9, 10, 11, 12, 13, 14, 15, 16, 17
    mov x\number, #0
  .endr
  movi v30.2d, #0
  movi v31.2d, #0
  mov x24, x30
  .cfi_register x30, x24
  mov x0, sp
  mov w1, w21
  sub sp, sp, #16 + ARRIVAL_SIZE
  .cfi_def_cfa_offset 16 + ARRIVAL_SIZE
  mov x2, sp
  bl __hauberk_receive_signal
  ldp x19, x20, [sp, #ARRIVAL_SEAL]
  ldr x22, [sp, #ARRIVAL_FRAME]
  mov x30, x24
  .cfi_restore x30
  add sp, sp, #16 + ARRIVAL_SIZE
  .cfi_def_cfa_offset 0
  sub x1, sp, #16
  mov x2, #0
  SET_BLOCKED

// sp: the kernel's frame. x19: its seal. x20: the handler. x21: the route. x22: the
// frame for the handler.
SYMBOL __hauberk_signal_run, @notype
  mov x24, x30
  .cfi_register x30, x24
  mov x23, sp
  .cfi_def_cfa_register x23
  sub sp, x22, #SNAPSHOT_SIZE
  mov x0, x22
  mov x1, x23
  mov x2, x20
  bl __hauberk_begin_handler
  // A guarded control stack has the address of the kernel's way back, which is not
  // used. Unwinders count on one entry there for each frame.
  mov x16, #1
  hint #40 // chkfeat x16
  tbnz x16, #0, .Lsignal_return // mold 1.10 has no relocation for tbnz
  sysl xzr, #3, c7, c7, #1 // gcspopm
END __hauberk_signal_entered

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_OP_deref 0x06
// DW_OP_breg31 and an offset of two bytes.
#define IN_FRAME(offset) 0x8f, ((SNAPSHOT_SIZE + (offset)) & 0x7f) | 0x80, (SNAPSHOT_SIZE + (offset)) >> 7

// To an unwinder this is the kernel's own frame. The interrupted code may still need
// x30, and unwinders agree on no column for the program counter. So that takes x16's.
FUNCTION __hauberk_signal_return
.Lsignal_return:
  .cfi_signal_frame
  .cfi_return_column PC_COLUMN
  .cfi_escape DW_CFA_def_cfa_expression, 4, IN_FRAME(FRAME_SP), DW_OP_deref
  .set .Lnumber, 0
  .rept 31
    .cfi_escape DW_CFA_expression, .Lnumber, 3, IN_FRAME(FRAME_REGISTER(.Lnumber))
    .set .Lnumber, .Lnumber + 1
  .endr
  .cfi_escape DW_CFA_expression, PC_COLUMN, 3, IN_FRAME(FRAME_PC)
  .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    .cfi_escape DW_CFA_expression, DWARF_FIRST_VECTOR + \number, 3, IN_FRAME(FRAME_VECTOR(\number))
  .endr
  and w0, w21, #(1 << ROUTE_COLUMN_SHIFT) - 1
  add x1, sp, #SNAPSHOT_SIZE
  add x2, x1, #FRAME_CONTEXT
  ubfx x16, x20, #0, #HANDLER_ADDRESS_BITS
  tbnz x20, #HANDLER_CONTEXT_BIT, 1f
  blr x16
  mov w4, #0
  b 2f
1:
  blr x16
  mov w4, #1
2:
  LOAD_ADDRESS x1, all_signals
  mov x2, #0
  SET_BLOCKED
  add x0, sp, #SNAPSHOT_SIZE
  mov x1, x19
  mov x2, x20
  mov w3, w21
  bl __hauberk_end_handler
  mov sp, x0
  mov x8, #__NR_rt_sigreturn
  svc #0
  TRAP
END __hauberk_signal_return

// The registers that a routine of the key page may read or change. x0: the frame.
.macro ROUTINES_REGISTERS move
  .irp number, 9, 10, 11, 12, 13, 14, 15, 16, 17, 27, 28
    \move x\number, [x0, #FRAME_REGISTER(\number)]
  .endr
.endm

// x0: a frame. Runs the rest of the key page's routine that its signal has
// interrupted, which leaves nothing of the key in the general registers.
FUNCTION __hauberk_finish_routine
  ENTER_FRAME
  mov x1, x27
  mov x2, x28
  .cfi_register x27, x1
  .cfi_register x28, x2
  ROUTINES_REGISTERS ldr
  ldr q30, [x0, #FRAME_VECTOR(30)]
  ldr q31, [x0, #FRAME_VECTOR(31)]
  ldr x3, [x0, #FRAME_PC]
  ldr x4, [x0, #FRAME_STATE]
  and x5, x4, #CONDITION_FLAGS
  msr nzcv, x5
  blr x3
  mrs x5, nzcv
  and x4, x4, #~CONDITION_FLAGS
  orr x4, x4, x5
  str x4, [x0, #FRAME_STATE]
  ROUTINES_REGISTERS str
  mov x15, #0
  mov x27, x1
  mov x28, x2
  .cfi_restore x27
  .cfi_restore x28
  LEAVE_FRAME
  ret
END __hauberk_finish_routine
