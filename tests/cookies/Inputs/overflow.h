// An overflow in sequence, and the cookie that it meets.
#ifndef OVERFLOW_H
#define OVERFLOW_H

#include "testing.h"

#include <stdint.h>

// Writes every byte from `start` to the end of `last`, so that each aligned word
// becomes `value`.
NOINLINE static void overflow_with(void *start, const volatile void *last,
                                   const void *value) {
  uintptr_t end = (uintptr_t)last + sizeof value;
  for (volatile char *byte = (char *)start; corrupting && (uintptr_t)byte < end;
       ++byte)
    *byte = (char)((uintptr_t)value >> (uintptr_t)byte % sizeof value * 8);
}

// Runs from a local of the current function over its return address.
#define OVERFLOW(local) overflow_with(local, return_slot(), (void *)marker)

#if defined(__SSP__) || defined(__SSP_STRONG__) || defined(__SSP_ALL__)
#define COOKIE_WORDS 1
#else
#define COOKIE_WORDS 0
#endif

// No padding parts a buffer of this size from the cookie or canary.
typedef char snug_buffer[sizeof(uintptr_t)];
#define COOKIE_ABOVE(buffer) ((volatile uintptr_t *)OPAQUE(&(buffer)[0]) + 1)

#endif
