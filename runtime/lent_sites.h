// Under `hauberk run` a module that was not signed cannot make system calls of
// its own. So the runtime makes them at sites that the signed libc lends it.
#ifndef HAUBERK_LENT_SITES_H
#define HAUBERK_LENT_SITES_H

#include "abi/lent_sites.h"

#define NO_LENT_SITES 1

#ifndef __ASSEMBLER__

#include "libc_facts.h"

#include <stdint.h>

// Where they start, or NO_LENT_SITES. It is 0 until the module has started, and
// read-only from then on, which the GOT need not be.
extern uintptr_t __hauberk_lent_sites __attribute__((visibility("hidden")));

#ifdef LIBC_LENT_FIRST_SIGN
// The loader fills these in without running any of libc. The signer hides the
// first from a module that it signs, which so keeps to its own sites.
extern const char lent_first_sign[] __asm__(LIBC_LENT_FIRST_SIGN)
    __attribute__((weak, visibility("default")));
extern const char lent_second_sign[] __asm__(LIBC_LENT_SECOND_SIGN)
    __attribute__((weak, visibility("default")));

static inline uintptr_t lent_sites(void) {
  if (__hauberk_lent_sites)
    return __hauberk_lent_sites;
  uintptr_t start = (uintptr_t)lent_first_sign;
  return (uintptr_t)lent_second_sign - start == LENT_SIGN_DISTANCE
             ? start
             : NO_LENT_SITES;
}
#else
static inline uintptr_t lent_sites(void) { return NO_LENT_SITES; }
#endif

// Call it before the module's state is frozen.
static inline void settle_lent_sites(void) {
  __hauberk_lent_sites = lent_sites();
}

// A loader may run a library's resolvers before it announces the library, and
// so before libc's gates have opened for it.
static inline void ask_for_lent_sites(void) {
  uintptr_t sites = lent_sites();
  if (sites != NO_LENT_SITES)
    ((void (*)(void))(sites + LENT_ADMIT))();
}

#endif
#endif
