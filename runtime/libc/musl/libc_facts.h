// This folder has all that the runtime takes for granted about musl beyond its
// documented interface, and says why nothing else serves.
//
// It is compiled against glibc's headers, since Debian has musl's only for the
// host's processor. tests/musl/headers.test compares the two, in each layout,
// constant and symbol that the runtime uses.
#ifndef HAUBERK_LIBC_FACTS_H
#define HAUBERK_LIBC_FACTS_H

#include "abi/musl/names.h"

#ifndef __ASSEMBLER__

#include <pthread.h>
#include <stdbool.h>

// musl installs the handlers of these without calling sigaction by its name.
// clang-format off
#define EACH_LIKE_SIGNAL(X) X(signal) X(sigset)
#define EACH_ALIAS_OF_SIGNAL(X) X(bsd_signal) X(__sysv_signal)
#define EACH_LIKE_SETJMP(X) X(setjmp) X(_setjmp) X(sigsetjmp) X(__sigsetjmp)
// clang-format on

// musl has no `.preinit_array`, so a library's constructors come before the
// program's first. If one of them calls a guard, that starts the guards.
#define LIBC_FIRST_SECTION ".init_array.00000"
#define LIBC_FIRST_GETS_ARGUMENTS false

// malloc has no cache for each thread, so calloc chooses its block as malloc
// does. A spare of this size or more is not worth clearing.
#define LIBC_UNCACHED 4096
// From this size on, malloc gives each block a mapping of its own.
#define LIBC_MAY_BE_MAPPED (128 << 10)

// The sysroot's is, and then checks each constructor that it calls.
#define LIBC_MAY_BE_HARDENED true

extern char **libc_environment __asm__("__environ") __attribute__((weak));

#pragma weak pthread_self

// False if it is not known. The threads' descriptors form a ring, and the third
// word of each is one of its links. musl exports no count of them.
static inline bool is_single_threaded(void) {
  if (!pthread_self)
    return false;
  const volatile pthread_t *self = (const pthread_t *)pthread_self();
  return self[2] == (pthread_t)self;
}

#endif
#endif
