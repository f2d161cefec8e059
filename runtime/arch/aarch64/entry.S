// The ways from hardened code into the runtime's C. They may be called with any
// register in use.

#include "macros.inc"

.macro FAIL name, violation
FUNCTION \name
  mov x1, x30
  ENTER_FRAME
  mov w0, #\violation
  bl __hauberk_fail
  TRAP
END \name
.endm

.macro RECOVER name, violation
FUNCTION \name
  SAVE_REGISTERS
  mov w0, #\violation
  mov x1, x30
  bl __hauberk_recover
  RESTORE_REGISTERS
  ret
END \name
.endm

  .text
FAIL __hauberk_fail_return, VIOLATION_RETURN
FAIL __hauberk_fail_frame, VIOLATION_FRAME
RECOVER __hauberk_recover_return, VIOLATION_RETURN
RECOVER __hauberk_recover_frame, VIOLATION_FRAME

// Start-up asks the loader for its modules.
FUNCTION __hauberk_start_early
  SAVE_REGISTERS
  LOAD_ADDRESS x0, __hauberk_start_before_constructors
  bl __hauberk_cpu_with_vectors
  RESTORE_REGISTERS
  ret
END __hauberk_start_early

// From sp on, in units of their own size: the 16 predicates and FFR, and after
// the room of four vectors, the 32 vectors.
#define FFR_AT 16
#define VECTORS_AT 4
#define SVE_HALF_ROOM 18

.macro EACH_VECTOR op
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \op z\n, [sp, #VECTORS_AT + \n, mul vl]
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \op p\n, [sp, #\n, mul vl]
  .endr
.endm

#define NARROW_ROOM (32 * 16)
.macro EACH_NARROW_VECTOR op
  mov x16, sp
  \op {v0.2d, v1.2d, v2.2d, v3.2d}, [x16], #64
  \op {v4.2d, v5.2d, v6.2d, v7.2d}, [x16], #64
  \op {v8.2d, v9.2d, v10.2d, v11.2d}, [x16], #64
  \op {v12.2d, v13.2d, v14.2d, v15.2d}, [x16], #64
  \op {v16.2d, v17.2d, v18.2d, v19.2d}, [x16], #64
  \op {v20.2d, v21.2d, v22.2d, v23.2d}, [x16], #64
  \op {v24.2d, v25.2d, v26.2d, v27.2d}, [x16], #64
  \op {v28.2d, v29.2d, v30.2d, v31.2d}, [x16]
.endm

.macro SAVE_WIDE_VECTORS
  addvl sp, sp, #-SVE_HALF_ROOM
  addvl sp, sp, #-SVE_HALF_ROOM
  EACH_VECTOR str
.endm

// A function of libc must not run in streaming mode, which has its own vectors.
#define SAVED_CALL 16
#define SAVED_STATUS 32
#define STREAMING_BIT 0
FUNCTION __hauberk_cpu_with_vectors
  ENTER_FRAME 48
  stp x0, x1, [x29, #SAVED_CALL]
  mrs x0, fpsr
  str x0, [x29, #SAVED_STATUS]
  adrp x16, __hauberk_state
  ldrb w0, [x16, #STATE_WIDE_VECTORS]
  ldrb w1, [x16, #STATE_STARTED]
  orr w1, w1, w0
  cbnz w1, 1f
  bl __hauberk_cpu_wide_vectors
1:
  mov w1, w0
  ldp x17, x0, [x29, #SAVED_CALL]
  tbz w1, #WIDE_SME_BIT, 2f
  mrs x2, svcr
  tbz x2, #STREAMING_BIT, 2f
  SAVE_WIDE_VECTORS
  smstop sm
  blr x17
  smstart sm
  b 4f
2:
  tbnz w1, #WIDE_SVE_BIT, 3f
  sub sp, sp, #NARROW_ROOM
  EACH_NARROW_VECTOR st1
  blr x17
  EACH_NARROW_VECTOR ld1
  b 5f
3:
  SAVE_WIDE_VECTORS
  rdffr p0.b
  str p0, [sp, #FFR_AT, mul vl]
  blr x17
  ldr p0, [sp, #FFR_AT, mul vl]
  wrffr p0.b
4:
  EACH_VECTOR ldr
5:
  ldr x1, [x29, #SAVED_STATUS]
  msr fpsr, x1
  mov sp, x29
  LEAVE_FRAME 48
  ret
END __hauberk_cpu_with_vectors
