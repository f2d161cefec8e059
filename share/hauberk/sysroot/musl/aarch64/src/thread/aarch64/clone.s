// int __clone(function, stack, flags, argument, parent_id, tls, child_id)
//
// A child starts with its parent's registers. So the function waits in one, and
// not on the new stack, where another thread could change it.

.set SYS_exit, 93
.set SYS_clone, 220

.text
.globl __clone
.hidden __clone
.type __clone,%function
__clone:
  mov x9, x0
  mov x10, x3
  mov w0, w2
  and x1, x1, #-16
  mov x2, x4
  mov x3, x5
  mov x4, x6
  mov x8, #SYS_clone
  svc #0
  cbz x0, 1f
  ret
1:
  mov x29, xzr
  mov x0, x10
  blr x9
  mov x8, #SYS_exit
  svc #0
