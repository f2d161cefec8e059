// Tells the audit where a guard's code is (docs/formats.md).

#include "layout.h"
#include "x86_64/macros.inc"

  .section .text.hauberk.start, "ax", @progbits
.Lcode_start:
  int3
  .section .text.hauberk.jumps_start, "ax", @progbits
.Ljumps_start:
  int3
  .section .text.hauberk.end, "ax", @progbits
.Lcode_end:
  int3

  .section .note.hauberk, "a", @note
  .balign 4
  .long .Lname_end - .Lname, .Lnote_end - .Lnote, NOTE_TYPE_GUARD
.Lname:
  .asciz NOTE_NAME
.Lname_end:
  .balign 4
.Lnote:
  .long KEY_PAGE_VERSION
  .long .Lcode_start - .
  .long .Lcode_end - .
  .long .Ljumps_start - .
.Lnote_end:
