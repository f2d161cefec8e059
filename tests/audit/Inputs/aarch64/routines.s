// One routine of each kind that a C library and an unwinder have in assembly.

.include "routine.inc"

ROUTINE quiet
  add x0, x0, #1
  ret
END quiet

ROUTINE fill
1:
  strb w1, [x0], #1
  subs x2, x2, #1
  b.ne 1b
  ret
END fill

ROUTINE spawn
  mov x9, x0
  svc #0
  cbnz x0, 2f
  blr x9
  brk #1
2:
  b quiet
END spawn

ROUTINE leave_thread
  mov x8, #93
  svc #0
  brk #1
END leave_thread

ROUTINE jump_back
  ldp x27, x28, [x0]
  ldp x2, x30, [x0, #16]
  mov sp, x2
  br x30
END jump_back

ROUTINE return_twice
  str x30, [x0, #176]
  mov x19, x0
  bl quiet
  ldr x30, [x19, #176]
  b quiet
END return_twice

ROUTINE land
  ldp x27, x28, [x0, #32]
  ldp x16, x30, [x0, #16]
  ldp x0, x1, [x0]
  mov sp, x16
  ret
END land
