// Puts the window of return addresses in a known state (docs/returns.md).
#ifndef TESTS_WINDOW_H
#define TESTS_WINDOW_H

#include "testing.h"

#include <alloca.h>
#include <stdint.h>

// A function with `alloca` always spills. Then this many nested callees push.
#define SPILL() (*(volatile char *)alloca(OPAQUE(1)) = 0)
#ifdef __x86_64__
#define PUSHES_AFTER_SPILL 2
#else
#define PUSHES_AFTER_SPILL 1
#endif

// For a victim that a test builds in both ways: one goes at its start, and one
// before each call of it. On arm64 a frame with `alloca` would keep its tag in a
// register, so there the caller fills the window.
#if defined(SPILLS) && (defined(__x86_64__) || defined(BY_ALLOCA))
#define SPILL_IF_ASKED() SPILL()
#define FILL_WINDOW_IF_ASKED() ((void)0)
#elif defined(SPILLS)
#define SPILL_IF_ASKED() ((void)0)
#define FILL_WINDOW_IF_ASKED()                                                 \
  ({ __asm__ volatile("mov x27, #1; mov x28, #1" ::: "x27", "x28"); })
#else
#define SPILL_IF_ASKED() ((void)0)
#define FILL_WINDOW_IF_ASKED() ((void)0)
#endif

#endif
