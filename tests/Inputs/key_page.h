// Calls the routines of this module's key page.
#ifndef KEY_PAGE_H
#define KEY_PAGE_H

#include <stdint.h>

extern const char __hauberk_key_page[] __attribute__((visibility("hidden")));

struct area {
  uint64_t tag, older, newest;
};

#ifdef __x86_64__
#include "x86_64/routines.h"
#else
#include "aarch64/routines.h"
#endif

// It is the same wherever the key is.
static inline uint64_t sample_tag(void) { return tag_of_pointer(1, 8); }

#endif
