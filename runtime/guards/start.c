// Starts the runtime before the program's constructors, and before any other
// thread.

#include "guards/guard.h"

#include "guards/arch_guards.h"
#include "message.h"
#include "options.h"
#include "sandbox.h"
#include "state.h"
#include "system.h"

#include <dlfcn.h>
#include <sys/prctl.h>

_Static_assert(offsetof(struct guard_state, stack_key_bits) ==
                   GUARD_STACK_KEY_BITS,
               "the assembly must find the field");

struct guard_state __hauberk_guards;

// These are missing if their guards are left out.
#pragma GCC visibility push(hidden)
__attribute__((weak)) extern const char __hauberk_signal_entry[],
    __hauberk_sigaction[], __hauberk_sigaltstack[], __hauberk__setjmp[],
    __hauberk_getcontext[];
__attribute__((weak)) void __hauberk_start_signal_stacks(struct guard_state *);
__attribute__((weak)) void __hauberk_adopt_at_start(void);
#pragma GCC visibility pop

#ifdef INTERPOSED

struct next_functions __hauberk_next;

static void find_next_functions(void) {
#define FIND_NEXT(name) __hauberk_next.real_##name = dlsym(RTLD_NEXT, #name);
  EACH_GUARDED(FIND_NEXT)
  __hauberk_freeze(&__hauberk_next);
  if (!NEXT(prctl))
    __hauberk_refuse("libc is not a shared library here; link with -static", 0);
}

// Whether other modules find libc's function, or the program's own.
static bool is_missed(const char *name, const void *guard) {
  return dlsym(RTLD_DEFAULT, name) != guard;
}

// A reference to such a symbol would tie the program to one release of libc.
#define PRIVATE_OF_LIBC(name) dlsym(RTLD_NEXT, name)

#else

static void find_next_functions(void) {}

static bool is_missed(const char *name, const void *guard) {
  return name && !is_linked(guard);
}

#define PRIVATE_OF_LIBC(name)                                                  \
  ({                                                                           \
    __attribute__((weak)) extern const uint32_t word __asm__(name);            \
    &word;                                                                     \
  })

#endif

static void learn_of_libc(struct guard_state *state) {
#ifdef LIBC_THREAD_SIZE_SYMBOL
  state->thread_size = PRIVATE_OF_LIBC(LIBC_THREAD_SIZE_SYMBOL);
#endif
#if LIBC_MAY_BE_HARDENED
  state->has_hardened_libc = __hauberk_is_hardened_code(
      (uintptr_t)__errno_location, PROTECTION_POINTERS);
#endif
}

void __hauberk_start_guards(void) {
  struct guard_state *state = &__hauberk_guards;
  if (state->started)
    return;
  __hauberk_start();
  find_next_functions();
  // Valgrind's signal frames are its own, and the key is readable there anyway.
  state->takes_signals = is_linked(__hauberk_signal_entry) && !is_valgrind();
  state->misses_signals = is_missed("sigaction", __hauberk_sigaction) ||
                          is_missed("sigaltstack", __hauberk_sigaltstack);
  state->misses_jumps = is_missed("_setjmp", __hauberk__setjmp);
  state->misses_contexts = !is_linked(__hauberk_getcontext) ||
                           is_missed("getcontext", __hauberk_getcontext);
  learn_of_libc(state);
  if (state->takes_signals)
    find_protection_keys(state);
  if (is_linked((void *)__hauberk_start_signal_stacks))
    __hauberk_start_signal_stacks(state);
  state->started = true;
  __hauberk_freeze(state);
  if (state->takes_signals && is_linked((void *)__hauberk_adopt_at_start))
    __hauberk_adopt_at_start();
}

static void start_program(int count, char **arguments, char **environment) {
  (void)count, (void)arguments;
  if (LIBC_FIRST_GETS_ARGUMENTS)
    __hauberk_early_environment = environment;
  __hauberk_start_guards();
}

__attribute__((section(LIBC_FIRST_SECTION),
               used)) static void (*const start)(int, char **,
                                                 char **) = start_program;

// The program is about to install a seccomp filter, or may be.
static void expect_filter(void) { __hauberk_set_waiver(WAIVER_FILTERED, true); }

// The kernel takes five arguments, whatever the option.
typedef int full_prctl(int, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

DECLARE_GUARD_AS(full_prctl, prctl);
int guard_prctl(int option, uintptr_t first, uintptr_t second, uintptr_t third,
                uintptr_t fourth) {
  __hauberk_start_guards();
  if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) {
    __hauberk_expect_sandbox();
    expect_filter();
  }
  // Servers ask for core files again once they have changed their user.
  if (option == PR_SET_DUMPABLE && first == 1 && !__hauberk_is_dumpable)
    first = 0;
  if (!spare_our_key(option, &first))
    return 0;
  // The call may change the key with which this function signs its return.
  __attribute__((musttail)) return ((full_prctl *)NEXT(prctl))(
      option, first, second, third, fourth);
}
