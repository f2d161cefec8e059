// Gives a routine in assembly its record, as `hauberk sysroot` does.

.macro ROUTINE name
  .text
  .globl \name
  .hidden \name
  .type \name, %function
\name:
.endm

.macro END name
.Lend_of_\name:
  .pushsection .hauberk.functions, "a", %progbits
  .balign 4
  .byte 1, 10, 6, 0
  .long \name - ., .Lend_of_\name - \name, 0
  .popsection
.endm

  .section .note.GNU-stack, "", %progbits
