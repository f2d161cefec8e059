// A guard stands between a program and some functions of libc. Each is built in
// two forms:
//
//   interposed  For a dynamic program. It takes the function's own name, so
//               that all modules call it, and finds the next one at start-up.
//   wrapped     For a static program or a library, through the linker's --wrap.
#ifndef HAUBERK_GUARDS_GUARD_H
#define HAUBERK_GUARDS_GUARD_H

#include "libc_facts.h"

#define EACH_GUARDED(X)                                                        \
  GUARDED_BY_LONGJMP(X)                                                        \
  GUARDED_BY_CLEANUP(X)                                                        \
  GUARDED_BY_SETCONTEXT(X)                                                     \
  GUARDED_BY_SIGNALS(X) GUARDED_BY_SIGNAL_STACKS(X) GUARDED_BY_START(X)

// Where the assembly finds the fields of `struct guard_state`.
#define GUARD_STACK_KEY_BITS 0

#ifndef __ASSEMBLER__

#include "layout.h"
#include "weak.h"

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// It has a page of its own, which is read-only after start-up.
struct __attribute__((aligned(KEY_PAGE_SIZE))) guard_state {
  // The bits of the protection-key register that deny access to the signal
  // stacks, and to the key's page. 0 where nothing does.
  uint32_t stack_key_bits, page_key_bits;
  // Where a signal's frame has that register.
  uint32_t saved_keys_offset;
  // The thread-specific value that frees a thread's signal stack.
  unsigned stack_of_thread;
  // The pages from which signal stacks are made.
  uintptr_t stack_seeds;
  // The size of libc's descriptor of a thread, or null if libc does not tell.
  const uint32_t *thread_size;
  bool started;
  // Whether signals go by way of the guard.
  bool takes_signals;
  // Whether other modules' calls get past a guard. A version script can hide
  // it.
  bool misses_signals, misses_jumps, misses_contexts;
  // Whether libc checks the functions that it calls back.
  bool has_hardened_libc;
};
extern struct guard_state __hauberk_guards;

// A waiver lets a guard leave out a step. It lies in writable memory, and is
// sealed: an intruder who changes it only makes the guard take that step.
enum waiver {
  // The program has made no thread yet, so frames need not be hidden.
  WAIVER_NO_THREADS,
  // The program has asked for a filter, which may forbid sigaltstack.
  WAIVER_FILTERED,
  // The guard has taken over that handler of libc's.
  WAIVER_HAS_SETXID,
  WAIVER_HAS_CANCEL,
  WAIVERS
};
void __hauberk_set_waiver(enum waiver, bool granted);
bool __hauberk_has_waiver(enum waiver);

// Does nothing after its first time.
void __hauberk_start_guards(void);

// Only for the guards that a library never has.
#define PER_THREAD __thread __attribute__((tls_model("local-exec")))

// Any deeper cleanup handlers are registered as they are.
enum { NESTED_CLEANUPS = 8 };

// The section tells the audit so.
#define NEVER_COMES_BACK __attribute__((section(".text.hauberk.jumps")))

#define CALLER ((uintptr_t)__builtin_return_address(0))

// `next` is the address after the program's call. Comes back in recover mode.
void __hauberk_guard_alarm(const char *what, const char *guard, uintptr_t next);

// NEXT(name) is the function that a guard stands in front of.
#pragma clang diagnostic ignored "-Wcast-function-type-mismatch"

#ifdef INTERPOSED

#define DECLARE_NEXT(name) void *real_##name;
extern struct __attribute__((aligned(KEY_PAGE_SIZE))) next_functions {
  EACH_GUARDED(DECLARE_NEXT)
} __hauberk_next;

#define GUARD_PREFIX ""
#define GUARD_VISIBILITY "default"
#define NEXT_NAMED(name) ((__typeof__(name) *)__hauberk_next.real_##name)

#else

#define DECLARE_NEXT(name)                                                     \
  __attribute__((visibility("default"))) void real_##name(void) __asm__(       \
      "__real_" #name);
EACH_GUARDED(DECLARE_NEXT)

#define GUARD_PREFIX "__wrap_"
#define GUARD_VISIBILITY "hidden"
#define NEXT_NAMED(name) ((__typeof__(name) *)real_##name)

#endif

// This step expands a name that is a macro.
#define NEXT(name) NEXT_NAMED(name)

#pragma GCC visibility pop

// Declares guard_NAME. It is weak, so a program's own function of that name
// wins.
#define DECLARE_GUARD(name) DECLARE_GUARD_AS(__typeof__(name), name)
#define DECLARE_GUARD_AS(type, name)                                           \
  __attribute__((weak, visibility(GUARD_VISIBILITY))) type                     \
      guard_##name __asm__(GUARD_PREFIX #name)

#endif
#endif
