// For the first C code of a process. It runs before libc knows its auxiliary
// vector, and in a loader or a static PIE before the relocations.
#ifndef HAUBERK_MUSL_ENTRY_H
#define HAUBERK_MUSL_ENTRY_H

#include "dynlink.h"

// The runtime starts when hardened code first needs the key. It finds the
// kernel's auxiliary vector above this address.
weak hidden const void *volatile __hauberk_initial_stack;

// musl reaches the next stage through a pointer, so that nothing of that stage
// is moved before the relocations. Such a pointer has no tag. A call that is
// not inlined does the same. `sp` is the parameter of the first stage.
#undef GETFUNCSYM
#define GETFUNCSYM(pointer, stage, got)                                        \
  (__hauberk_initial_stack = sp, *(pointer) = stage)
hidden __attribute__((noinline)) void __dls2(unsigned char *, size_t *);

#endif
