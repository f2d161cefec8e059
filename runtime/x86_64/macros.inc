// What the assembly files share.

#include <cet.h>

.macro SYMBOL name, type
  .globl \name
  .hidden \name
  .type \name, \type
\name:
.endm

// The same shape in every version of the page, since the page may be replaced
// while another thread is inside it.
.macro ANCHOR_ROUTINE address
  endbr64
  movabs $\address, %r11
  ret
.endm

  .section .note.GNU-stack, "", @progbits
