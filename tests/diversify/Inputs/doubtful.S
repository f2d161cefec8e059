// Shapes that no compiler makes. See ../binary/doubtful.c.
#define BEGIN(name) .p2align 4; .globl name; .type name, @function; name: .cfi_startproc
#define END .cfi_endproc

    .text
// Its data decodes as a call.
BEGIN(reads_own_data)
    mov 1f(%rip), %eax
    ret
1:  .byte 0xe8, 7, 0, 0, 0
END

BEGIN(calls_behind_data)
    jmp 1f
    .byte 0x06, 0x48, 0xb8
1:  jmp callee
END

BEGIN(skips_prefix)
    movl $0, -4(%rsp)
    jmp 1f
    lock
1:  incl -4(%rsp)
    mov -4(%rsp), %eax
    ret
END

BEGIN(runs_into_next)
    mov $1, %eax
END
BEGIN(next)
    add $2, %eax
    ret
END

BEGIN(counts_down)
    mov $4, %ecx
    xor %eax, %eax
1:  add %ecx, %eax
    loop 1b
    ret
END

BEGIN(steps_by_size)
    xor %eax, %eax
    lea 1f(%rip), %rcx
    test %rdi, %rdi
    jz 1f
    lea (%rcx,%rdi,2), %rcx
    jmp *%rcx
1:  inc %eax
    inc %eax
    inc %eax
    ret
END

BEGIN(spills_base)
    lea table(%rip), %rax
    push %rax
    pop %rcx
    movslq (%rcx,%rdi,4), %rax
    add %rcx, %rax
    jmp *%rax
END
BEGIN(five)
    mov $5, %eax
    ret
END
BEGIN(six)
    mov $6, %eax
    ret
END

BEGIN(follows_distance)
    lea distances(%rip), %rax
    add $4, %rax
    movslq (%rax), %rcx
    add %rcx, %rax
    push %rax
    ret
END
BEGIN(seven)
    mov $7, %eax
    ret
END

BEGIN(unrolled)
    .rept 12
    imul $3, %eax, %eax
    .endr
    ret
END
BEGIN(calls_into_unrolled)
    lea unrolled(%rip), %rdx
    add $30, %rdx
    mov $1, %eax
    call *%rdx
    nop
    ret
END

// The constant after its table looks like a third entry.
BEGIN(has_two_cases)
    lea two_cases(%rip), %rcx
    movslq (%rcx,%rdi,4), %rax
    add %rcx, %rax
    jmp *%rax
.Lfirst:
    mov $8, %eax
.Lmiddle:
    ret
.Lsecond:
    mov $9, %eax
    ret
END

// An impossible case leads to the end of another part, and shared ones follow.
BEGIN(has_gap_in_table)
    lea gapped(%rip), %rcx
    movslq (%rcx,%rdi,4), %rax
    add %rcx, %rax
    jmp *%rax
.Lshared:
    mov $10, %eax
    ret
END
BEGIN(other_part)
    ud2
.Lpart_end:
END

// Only a pointer in data leads to its table.
BEGIN(follows_pointer_to_table)
    mov pointer(%rip), %rcx
    movslq 4(%rcx), %rax
    add %rcx, %rax
    push %rax
    ret
END
BEGIN(eleven)
    mov $11, %eax
    ret
END
BEGIN(before_prefix)
    ret
END

    .p2align 4
    .long 0, 0, 0, 0x12345678
BEGIN(has_prefix_data)
    ret
END

    .section .rodata
    .p2align 2
table:
    .long five - table, six - table
distances:
    .long 0, seven - .
two_cases:
    .long .Lfirst - two_cases, .Lsecond - two_cases, .Lmiddle - two_cases
    .globl behind_constant
behind_constant:
    .long 0
gapped:
    .long .Lshared - gapped, .Lpart_end - gapped, .Lshared - gapped, 0
pointed_to:
    .long eleven - pointed_to, eleven - pointed_to, 0
// A number, which happens to be a distance to code.
    .globl lookalike
lookalike:
    .long next - lookalike

    .data
pointer:
    .quad pointed_to

    .section .note.GNU-stack, "", @progbits
