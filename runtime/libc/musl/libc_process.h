// What musl knows of the process, for a start-up that may come before its own.
#ifndef HAUBERK_LIBC_PROCESS_H
#define HAUBERK_LIBC_PROCESS_H

#include "initial_stack.h"
#include "libc_facts.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>

#pragma weak getauxval

// For the kernel's AT_HWCAP2. Fails if libc is absent, or not yet relocated.
static inline bool ask_libc_for_capabilities(bool may_call_libc,
                                             uint64_t *answer) {
  if (!may_call_libc || !getauxval)
    return false;
  *answer = getauxval(AT_HWCAP2);
  return true;
}

// The loader has one list, and takes no module off it.
#define LIBC_LISTS_EVERY_KEY true

// With no resolvers, libc is ready before any code runs but that of its own
// module.
static inline bool is_libc_always_ready(void) { return !has_libc_inside(); }

// Whether no other thread is there that is older than the key. False if in
// doubt.
static inline bool has_had_no_threads(bool may_call_libc) {
  return has_hardened_entry() || (may_call_libc && is_single_threaded());
}

#endif
