// The macros of every processor's assembly. Its macros.inc includes this file,
// and defines TRAP and ADDRESS.

#include "layout.h"

.macro SYMBOL name, type
  .globl \name
  .hidden \name
  .type \name, \type
\name:
.endm

.macro FUNCTION name
SYMBOL \name, @function
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

// Linkers refuse a distance to an absolute address. But a section that is not
// loaded has the address 0.
.macro ADDRESS_ZERO
  .pushsection .hauberk.zero, "", @progbits
.Lzero\@:
  .popsection
  ADDRESS .Lzero\@
.endm

// Starts a note, up to its version and the distance to address 0, by which a
// reader turns the other distances into addresses. `end` is the label after it.
.macro NOTE type, end
  .section NOTE_SECTION, "a", @note
  .balign 4
  .long 2f - 1f, \end - 3f, \type
1:
  .asciz NOTE_NAME
2:
  .balign 4
3:
  .long KEY_PAGE_VERSION
  ADDRESS_ZERO
.endm

// What the MAC of a fact is bound to. Its low half is free for a detail.
#define FACT(number) (MAKE_LABEL(POINTER_FACT, 0) << ADDRESS_BITS) + (number << 32)

  .section .note.GNU-stack, "", @progbits
