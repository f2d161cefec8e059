// One routine of each kind that a C library and an unwinder have in assembly.

.include "routine.inc"

ROUTINE quiet
  lea 1(%rdi), %rax
  ret
END quiet

ROUTINE fill
  mov (%rsp), %r11
  mov %rdx, %rcx
  rep stosb
  cmp %r11, (%rsp)
  jne 1f
  ret
1:
  call __hauberk_fail_return
  ud2
END fill

ROUTINE spawn
  movq (%rsp), %xmm14
  syscall
  test %eax, %eax
  jnz 2f
  call *%r9
  ud2
2:
  movq %xmm14, %r11
  cmp %r11, (%rsp)
  jne 1f
  jmp quiet
1:
  call __hauberk_fail_return
  ud2
END spawn

ROUTINE leave_thread
  mov $60, %eax
  syscall
  ud2
END leave_thread

ROUTINE jump_back
  mov (%rdi), %r14
  mov 8(%rdi), %r15
  mov 16(%rdi), %rsp
  jmp *24(%rdi)
END jump_back

ROUTINE return_twice
  popq 64(%rdi)
  mov %rdi, %rbx
  call quiet
  pushq 64(%rbx)
  jmp quiet
END return_twice

ROUTINE land
  mov 8(%rdi), %r15
  mov 16(%rdi), %rsp
  pop %rdi
  pop %rcx
  jmp *%rcx
END land
