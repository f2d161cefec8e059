// The two forms of a guard (guard.h), for assembly. The processor's guard.inc
// includes this file, and defines LANDING_PAD and START_UNLESS_FOUND.

#include "guards/guard.h"
#include "guards/origins.h"
#include "macros.inc"

#ifdef INTERPOSED

.set .Lnext_offset, 0
#define NUMBER_NEXT(name)                                                      \
  .set .Lnext_##name, .Lnext_offset;                                           \
  .set .Lnext_offset, .Lnext_offset + 8;
EACH_GUARDED(NUMBER_NEXT)

.macro GUARD name
  .weak \name
  .type \name, @function
\name:
SYMBOL __hauberk_\name, @notype
  .cfi_startproc
  LANDING_PAD
  START_UNLESS_FOUND \name
.endm

.macro END_GUARD name
  END \name
.endm

#else

.macro GUARD name
  .weak __wrap_\name
  .hidden __wrap_\name
  .type __wrap_\name, @function
__wrap_\name:
SYMBOL __hauberk_\name, @notype
  .cfi_startproc
  LANDING_PAD
.endm

.macro END_GUARD name
  END __wrap_\name
.endm

#endif
