// Finds the key page that another module of this process has made.
#ifndef HAUBERK_ANCHOR_H
#define HAUBERK_ANCHOR_H

#include <stdbool.h>
#include <stdint.h>

// Returns the address of its lasting mapping, or 0 if there is none. `early`
// says that this module's constructors have not started.
__attribute__((visibility("hidden"))) uintptr_t
__hauberk_find_anchor(bool early);

#endif
