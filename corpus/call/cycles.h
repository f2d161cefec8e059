#ifndef CYCLES_H
#define CYCLES_H

// Keeps a function's place in its cache line the same in all builds.
#define ALIGNED __attribute__((aligned(64)))

#define CALLS 20000

#ifdef __cplusplus
extern "C" {
#endif

// `count` makes CALLS calls, and returns how many it made.
void print_cycles_per_call(long (*count)(void));

#ifdef __cplusplus
}
#endif

#endif
