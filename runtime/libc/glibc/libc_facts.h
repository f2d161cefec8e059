// This folder has all that the runtime takes for granted about glibc beyond its
// documented interface, and says why nothing else serves. `make test-glibc`
// tries it on each of Debian's releases.
//
// The build puts one libc's folder on the include path. It provides the headers
// named libc_*.h, and the guards that only this libc needs.
#ifndef HAUBERK_LIBC_FACTS_H
#define HAUBERK_LIBC_FACTS_H

#include "abi/glibc/names.h"

#ifndef __ASSEMBLER__

#include <stdbool.h>

// The size of a thread's descriptor, a uint32_t (own_handlers.c).
#define LIBC_THREAD_SIZE_SYMBOL "_thread_db_sizeof_pthread"

// glibc installs the handlers of these without calling sigaction by its name.
// `system` puts back the actions that the kernel gave it.
// clang-format off
#define EACH_LIKE_SIGNAL(X)                                                    \
  X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal) X(sigset)
// clang-format on

// `__longjmp_chk` asks the kernel whether it runs on an alternate stack. On one
// that the kernel does not know of, the guard calls siglongjmp instead.
#define LIBC_CHECKED_LONGJMP __longjmp_chk
// The last is the function behind the macro sigsetjmp.
#define EACH_LIKE_SETJMP(X) X(setjmp) X(_setjmp) X(__sigsetjmp)

// The loader lists the modules that a program starts with before any that
// dlopen adds, and never unloads them (module.c).

// The functions of `.preinit_array` get the arguments of main. Nothing else
// leads to the environment at that time (guards/start.c).
#define LIBC_FIRST_SECTION ".preinit_array"
#define LIBC_FIRST_GETS_ARGUMENTS true

// A `struct obstack` starts with four words, of which the last two bound the
// growing object. Its macros compile that into programs (pointers/resize.c).

// malloc caches only smaller blocks for each thread, and calloc passes that
// cache by.
#define LIBC_UNCACHED 4096
// From this size on, malloc may give a block a mapping of its own.
#define LIBC_MAY_BE_MAPPED (128 << 10)

#define LIBC_MAY_BE_HARDENED false

extern char **libc_environment __asm__("__environ") __attribute__((weak));

// Whether malloc_usable_size goes with a realloc of the same module. A static
// link cannot take one of them from glibc without the other.
static inline bool may_trust_usable_size(void) { return true; }

// False if it is not known.
static inline bool is_single_threaded(void) {
  extern char __libc_single_threaded __attribute__((weak));
  return &__libc_single_threaded && __libc_single_threaded;
}

#endif
#endif
