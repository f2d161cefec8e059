// What the compiler and runtime/zero/heap.c agree on.

#ifndef HAUBERK_ABI_ZERO_H
#define HAUBERK_ABI_ZERO_H

// From this size on, a page that is zero already is not written.
#define ZERO_LARGE (7 << 10)

// From so many unused bytes on, a block's are not cleared by every realloc.
#define ZERO_MUCH_SLACK 512

#endif
