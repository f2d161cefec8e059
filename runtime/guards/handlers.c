// Keeps the program's handlers, and gives the kernel the guard's entry point.

#include "guards/signals.h"

#include "pointers/tags.h"
#include "system.h"

#include <sys/profil.h>
#include <unistd.h>

#pragma clang diagnostic ignored "-Wdeprecated-declarations"
sighandler_t bsd_signal(int number, sighandler_t handler);

// One word each, so that a signal finds either the old handler or the new.
static _Atomic handler_word handlers[NSIG];

static handler_word checked(int number, handler_word word, uintptr_t next) {
  if (!__hauberk_recall(word, fact(FACT_HANDLER, number)))
    __hauberk_guard_alarm("signal handler", "signals", next);
  return word;
}

handler_word __hauberk_handler_of(int number, uintptr_t next) {
  return checked(number, handlers[(unsigned)number % NSIG], next);
}

static bool is_function(sighandler_t handler) {
  return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_HOLD &&
         handler != SIG_ERR;
}

static bool is_guarded(int number) {
  __hauberk_start_guards();
  return __hauberk_guards.takes_signals && number > 0 && number < NSIG;
}

// Returns the word that it replaces. The entry point stands for the handler
// that is there already: libc passes it back as it got it.
static handler_word keep(int number, sighandler_t handler, handler_word flags,
                         uintptr_t next) {
  handler_word word = flags | (handler == __hauberk_signal_entry
                                   ? __hauberk_handler_of(number, next)
                                   : (uintptr_t)handler);
  __hauberk_remember(word, fact(FACT_HANDLER, number));
  return atomic_exchange(&handlers[number], word);
}

// Turns the program's flags into the kernel's, and returns those for the guard.
static handler_word split_flags(int number, unsigned *flags, signal_set mask) {
  handler_word ours = (*flags & SA_SIGINFO ? HANDLER_GETS_CONTEXT : 0) |
                      (*flags & SA_ONSTACK ? HANDLER_ON_STACK : 0);
  if (!__hauberk_guards.stack_key_bits)
    return ours;
  // The kernel would pile up a frame for each signal in the queue.
  if ((*flags & SA_NODEFER) && !(mask & set_of_signal(number))) {
    ours |= HANDLER_REENTERS;
    *flags &= ~SA_NODEFER;
  }
  *flags |= SA_ONSTACK;
  return ours;
}

static int own_flags(int flags, handler_word word) {
  return (word & HANDLER_ON_STACK ? flags : flags & ~SA_ONSTACK) |
         (word & HANDLER_REENTERS ? SA_NODEFER : 0);
}

// libc refuses the numbers of its own signals.
void __hauberk_adopt_handler(int number) {
  struct kernel_action action = {0};
  if (!is_guarded(number) ||
      SYSCALL(SYS_rt_sigaction, number, 0, &action, sizeof action.mask) < 0 ||
      !is_function(action.handler))
    return;
  unsigned flags = action.flags;
  handler_word ours = split_flags(number, &flags, action.mask);
  if (action.handler == __hauberk_signal_entry &&
      flags == (unsigned)action.flags)
    return;
  keep(number, action.handler, ours, CALLER);
  action.handler = __hauberk_signal_entry;
  action.flags = flags;
  SYSCALL(SYS_rt_sigaction, number, &action, 0, sizeof action.mask);
}

__attribute__((visibility("hidden"))) __typeof__(sigaction) __hauberk_sigaction;
int __hauberk_sigaction(int number, const struct sigaction *action,
                        struct sigaction *old) {
  if (!is_guarded(number))
    return NEXT(sigaction)(number, action, old);
  struct sigaction guarded;
  handler_word before = handlers[number];
  if (action && is_function(action->sa_handler)) {
    guarded = *action;
    action = &guarded;
    handler_word ours = split_flags(number, (unsigned *)&guarded.sa_flags,
                                    guarded.sa_mask.__val[0]);
    before = keep(number, guarded.sa_handler, ours, CALLER);
    guarded.sa_handler = __hauberk_signal_entry;
  }
  int result = NEXT(sigaction)(number, action, old);
  if (result != 0 && action == &guarded)
    handlers[number] = before;
  if (result != 0 || !old)
    return result;
  bool is_ours = old->sa_handler == __hauberk_signal_entry;
  if (is_ours ||
      (before && old->sa_handler == SIG_DFL && (old->sa_flags & SA_RESETHAND)))
    old->sa_flags = own_flags(old->sa_flags, before);
  if (is_ours)
    old->sa_handler = (sighandler_t)address_of(checked(number, before, CALLER));
  return result;
}
DECLARE_GUARD(sigaction) __attribute__((alias("__hauberk_sigaction")));

// libc chooses the flags of these, and does not call sigaction by its name.
static sighandler_t install(__typeof__(signal) *real, int number,
                            sighandler_t handler, uintptr_t next) {
  bool replaces = is_function(handler);
  handler_word before =
      replaces ? keep(number, handler, 0, next) : handlers[number];
  sighandler_t old = real(number, replaces ? __hauberk_signal_entry : handler);
  if (replaces && old == SIG_ERR)
    handlers[number] = before;
  else if (replaces && __hauberk_guards.stack_key_bits)
    __hauberk_adopt_handler(number);
  // A replacement that calls sigaction is told of the table's new handler.
  return old == __hauberk_signal_entry || (replaces && before && old == handler)
             ? (sighandler_t)address_of(checked(number, before, next))
             : old;
}

#define GUARD_SIGNAL(name)                                                     \
  DECLARE_GUARD(name);                                                         \
  sighandler_t guard_##name(int number, sighandler_t handler) {                \
    return is_guarded(number) ? install(NEXT(name), number, handler, CALLER)   \
                              : NEXT(name)(number, handler);                   \
  }

GUARD_SIGNAL(signal)
GUARD_SIGNAL(bsd_signal)
GUARD_SIGNAL(ssignal)
GUARD_SIGNAL(sysv_signal)
GUARD_SIGNAL(__sysv_signal)
GUARD_SIGNAL(sigset)

// libc's profilers have a handler of their own. With -pg one has started by
// now.
__attribute__((constructor(101))) static void adopt_profiler(void) {
  __hauberk_adopt_handler(SIGPROF);
}

DECLARE_GUARD(profil);
int guard_profil(unsigned short *counts, size_t size, size_t offset,
                 unsigned scale) {
  __hauberk_start_guards();
  int result = NEXT(profil)(counts, size, offset, scale);
  adopt_profiler();
  return result;
}

DECLARE_GUARD(sprofil);
int guard_sprofil(struct prof *regions, int count, struct timeval *period,
                  unsigned flags) {
  __hauberk_start_guards();
  int result = NEXT(sprofil)(regions, count, period, flags);
  adopt_profiler();
  return result;
}
