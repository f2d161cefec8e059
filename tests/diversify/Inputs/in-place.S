// See ../binary/in-place.c.
#define BEGIN(name) .p2align 4; .globl name; .type name, @function; name: .cfi_startproc
#define END .cfi_endproc
#define SUMS xor %eax, %eax; .rept 64; add %edi, %eax; .endr

    .text
BEGIN(left)
    SUMS
    lea 1f - 1(%rip), %rcx
    inc %rcx
    jmp *%rcx
END
BEGIN(landing)
    nop
1:  ret
END

BEGIN(whole)
    SUMS
    jrcxz 1f
1:  ret
END

BEGIN(bystander)
    SUMS
    ret
END
// It has code that nothing reaches, and a constant that looks like a load from the other.
BEGIN(lookalike)
    ret
    .byte 0x48, 0xb8, 0x8b, 0x05
    .long bystander + 3 - (. + 4)
    .byte 0, 0
    ret
END

BEGIN(is_read)
    SUMS
    ret
END
// It does not decode.
BEGIN(reader)
    movzbl is_read + 3(%rip), %eax
    ret
    .byte 0x06
END

    .section .note.GNU-stack, "", @progbits
