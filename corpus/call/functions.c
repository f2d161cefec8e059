// The functions whose calls are timed. They are apart from the loop that times
// them, so that the optimiser sees neither their caller nor their callee.

#include "functions.h"

// It calls on every path, so its return address must be signed and checked.
// The addition keeps the call from becoming a jump.
ALIGNED long calling(long value) { return unprotected(value) + 1; }

// It stores, so it needs protection, but a register is enough for that.
volatile long sink;
ALIGNED long leaf(long value) {
  sink = value;
  return value + 1;
}
