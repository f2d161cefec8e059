// The personality routine of protected functions (docs/arm64-formats.md).

#include "macros.inc"

#define URC_CONTINUE_UNWIND 8

  .text
// A thunk comes here with the unwinder's five arguments, its frame's shape in
// x5, and the function's own personality routine or 0 in x6.
FUNCTION __hauberk_personality
  SAVE_REGISTERS
  mov x0, x5
  mov x1, x4
  mov x2, x30
  bl __hauberk_check_unwinding
  RESTORE_REGISTERS
  cbz x6, 1f
  // Only a jump by x16 or x17 may land where a call does.
  mov x16, x6
  br x16
1:
  mov w0, #URC_CONTINUE_UNWIND
  ret
END __hauberk_personality

// A fill keeps x0 to x10.
FUNCTION __hauberk_cpu_would_fill
  mov x8, x27
  .cfi_register x27, x8
  mov x9, x28
  .cfi_register x28, x9
  mov x10, x30
  .cfi_register x30, x10
  ldr x15, [x0]
  mov x14, x1
  mov x28, x2
  bl __hauberk_fill
  cset w0, eq
  mov x27, x8
  mov x28, x9
  ret x10
END __hauberk_cpu_would_fill
