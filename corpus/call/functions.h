#ifndef FUNCTIONS_H
#define FUNCTIONS_H

// Keeps a function's place in its cache line the same in all builds.
#define ALIGNED __attribute__((aligned(64)))

// Each returns `value + 1`.
long calling(long value);
long leaf(long value);

// Returns `value`. It is assembly, so that no build adds anything to it.
long unprotected(long value);

#endif
