// Where libc's jump through a stand-in lands (cleanup.c).

#include "macros.inc"

  .text
FUNCTION __hauberk_cleanup_entry
  .cfi_undefined x30
  bti j
  mov x0, x19
  mov x1, x20
  bl __hauberk_resume_cleanup
  TRAP
END __hauberk_cleanup_entry
