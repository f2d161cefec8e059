#ifndef FUNCTIONS_H
#define FUNCTIONS_H

#include "cycles.h"

// Each returns `value + 1`.
long calling(long value);
long leaf(long value);

// Returns `value`. It is assembly, so that no build adds anything to it.
long unprotected(long value);

#endif
