// What the test programs share.
#ifndef TESTING_H
#define TESTING_H

#include "processor.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, used))

#define EXPECT(condition)                                                      \
  ((condition)                                                                 \
       ? (void)0                                                               \
       : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

// The slot of the current function's return address. Unlike the builtins, it
// does not force a frame pointer on x86-64. On arm64 it does, and so even a leaf
// stores x30 there, and loads it to return.
#ifdef __cplusplus
extern "C"
#endif
    void *volatile *return_slot(void) __asm__("llvm.addressofreturnaddress.p0");

// The word above the current function's frame, where arguments on the stack start.
#ifdef __x86_64__
#define END_OF_FRAME() (return_slot() + 1)
#else
#ifdef __cplusplus
extern "C"
#endif
    void *volatile *END_OF_FRAME(void) __asm__("llvm.sponentry.p0");
#endif

// The slot of the caller's frame pointer.
#define frame_slot() ((void *volatile *)__builtin_frame_address(0))

// Where a diverted program ends up.
ANY_STACK_ALIGNMENT __attribute__((unused)) static void marker(void) {
  static const char message[] = "diverted\n";
  _exit(write(STDOUT_FILENO, message, sizeof message - 1) < 0);
}

// The security table also runs its programs uncorrupted, to see false alarms.
#ifdef FOR_TABLE
static volatile int corrupting;
__attribute__((constructor)) static void choose_run(void) {
  corrupting = !getenv("UNCORRUPTED");
}
#else
#define corrupting 1
#endif

// A call that the optimiser must make, and knows nothing about.
static inline void nothing(void) {}
__attribute__((unused)) static void (*volatile opaque_call)(void) = nothing;

// A function's address. A cast would give it a tag by value.
#define ADDRESS_OF(function)                                                   \
  __extension__({                                                              \
    uintptr_t address;                                                         \
    __asm__(ASM_ADDRESS(ASM_FUNCTION)                                          \
            : "=r"(address)                                                    \
            : FUNCTION_OPERAND(function));                                     \
    address;                                                                   \
  })

// Hides a value from the optimiser.
#define OPAQUE(value)                                                          \
  __extension__({                                                              \
    __auto_type hidden = (value);                                              \
    __asm__ volatile("" : "+m"(hidden));                                       \
    hidden;                                                                    \
  })

#endif
