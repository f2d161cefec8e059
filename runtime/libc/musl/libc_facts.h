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

#include "weak.h"

#include <stdbool.h>
#include <stdint.h>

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

// Whether libc is in this module. Only there can this record of its be seen.
static inline bool has_libc_inside(void) {
  extern const char __libc[] __attribute__((weak, visibility("hidden")));
  return is_linked(__libc);
}

// Whether malloc_usable_size goes with a realloc of the same module. A static
// link gets musl's even beside a program's own allocator.
static inline bool may_trust_usable_size(void) {
  extern const char own_realloc[] __asm__(LIBC_OWN_REALLOC)
      __attribute__((weak, visibility("hidden")));
  return !has_libc_inside() || is_linked(own_realloc);
}

// A pthread_t is the address of a descriptor.
void *own_descriptor(void) __asm__("pthread_self") __attribute__((weak));

// False if it is not known. The threads' descriptors form a ring, and the third
// word of each is one of its links. musl exports no count of them.
static inline bool is_single_threaded(void) {
  const volatile uintptr_t *self = own_descriptor ? own_descriptor() : 0;
  return self && self[2] == (uintptr_t)self;
}

#endif
#endif
