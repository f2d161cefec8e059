// What the compiler and runtime/zero/heap.c agree on.

#ifndef HAUBERK_ZERO_ABI_H
#define HAUBERK_ZERO_ABI_H

// From this size on, a block's pages may be fresh from the kernel.
#define ZERO_LARGE (64 << 10)

#endif
