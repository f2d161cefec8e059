// What glibc knows of the process, for a start-up that may come before its own.
#ifndef HAUBERK_LIBC_PROCESS_H
#define HAUBERK_LIBC_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

#pragma weak getauxval
#pragma weak __libc_single_threaded

// Only a static program has this. It may lack getauxval, and its resolvers run
// before there is a thread pointer, which that function may need.
extern const uint64_t _dl_hwcap2 __attribute__((weak, visibility("hidden")));

// For the kernel's AT_HWCAP2. Fails if libc is absent, or not yet relocated.
static inline bool ask_libc_for_capabilities(bool may_call_libc,
                                             uint64_t *answer) {
  if (&_dl_hwcap2)
    *answer = _dl_hwcap2;
  else if (may_call_libc && getauxval)
    *answer = getauxval(AT_HWCAP2);
  else
    return false;
  return true;
}

// Modules can be unloaded, lie in other namespaces, or be as old as version 1.
#define LIBC_LISTS_EVERY_KEY false

// The loader runs a module's resolvers while it is still relocating.
static inline bool is_libc_always_ready(void) { return false; }

// False if in doubt.
static inline bool has_had_no_threads(bool may_call_libc) {
  (void)may_call_libc;
  return &__libc_single_threaded && __libc_single_threaded;
}

#endif
