// Tells the audit where a guard's code is, and which guard it is (docs/formats.md).

#include "layout.h"
#include "macros.inc"

  .section .text.hauberk.start, "ax", @progbits
.Lcode_start:
  TRAP
  .section .text.hauberk.jumps_start, "ax", @progbits
.Ljumps_start:
  TRAP
  .section .text.hauberk.end, "ax", @progbits
.Lcode_end:
  TRAP

NOTE NOTE_TYPE_GUARD, .Lnote_end
  ADDRESS .Lcode_start
  ADDRESS .Lcode_end
  ADDRESS .Ljumps_start
  .asciz ANNEX_NAME
  .balign 4
.Lnote_end:
