// What the compiler and the runtime agree on for frames that an unwinder leaves
// (docs/formats.md). For C and C++.
#ifndef HAUBERK_ABI_UNWINDING_H
#define HAUBERK_ABI_UNWINDING_H

#include <stdint.h>

#define SHAPE_SIGNED 1 // without it, there is nothing to check
#define SHAPE_FRAME_POINTER 2
#define SHAPE_FIXED 4 // `depth` holds
#define SHAPE_RECOVER 8

// Where a function keeps its return address and tag while it calls.
struct frame_shape {
  // From the frame pointer if there is one, and else from the stack pointer.
  int32_t slot;
  int32_t tag;
  // From the stack pointer to the frame pointer.
  int32_t depth;
  // The DWARF number of the register that `tag` counts from.
  uint16_t tag_base;
  uint16_t flags;
};

// A note on a call says how many bytes of arguments it has pushed, or this.
#define CALL_UNCHECKED (-1)

#endif
