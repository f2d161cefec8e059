// Keeps the program's handlers, and gives the kernel the guard's entry points.
//
// Each signal has a row of the handlers that it has had, and the entry point in
// the kernel's action names the column. So the kernel alone knows which handler
// is in force. That matters where processes share memory but not their actions,
// as after vfork, and where a library keeps an action to call it later.

#include "guards/signals.h"

#include "guards/arch_guards.h"
#include "pointers/tags.h"
#include "system.h"

#include <unistd.h>

#pragma clang diagnostic ignored "-Wdeprecated-declarations"
sighandler_t bsd_signal(int number, sighandler_t handler);

static _Atomic handler_word handlers[NSIG][ENTRY_POINTS];

// The last columns are reused, for a signal that has ever new handlers.
enum { REUSED_COLUMNS = 8, LASTING_COLUMNS = ENTRY_POINTS - REUSED_COLUMNS };

// The guard adds SA_ONSTACK to actions. When the kernel resets the handler of
// one with SA_RESETHAND, only its flags are left to say so.
#define STACK_WAS_ADDED SPARE_ACTION_FLAG

handler_word __hauberk_handler_of(unsigned route, uintptr_t next) {
  int number = signal_of(route);
  handler_word word =
      handlers[number % NSIG][(route >> ROUTE_COLUMN_SHIFT) % ENTRY_POINTS];
  if (!__hauberk_recall(word, fact(FACT_HANDLER, number)))
    __hauberk_guard_alarm("signal handler", "signals", next);
  return word;
}

void __hauberk_forward_signal(int number, siginfo_t *info, void *context,
                              unsigned column) {
  ((void (*)(int, siginfo_t *, void *))address_of(
      __hauberk_handler_of(number | column, CALLER)))(number, info, context);
}

static bool is_entry(sighandler_t handler) {
  return column_at((uintptr_t)handler) < ENTRY_POINTS;
}

// What an entry point stands for. Any other handler stands for itself.
static handler_word word_of(int number, sighandler_t handler, uintptr_t next) {
  uintptr_t address = (uintptr_t)handler;
  return is_entry(handler)
             ? __hauberk_handler_of(route_of(number, column_at(address)), next)
             : address;
}

static bool is_function(sighandler_t handler) {
  return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_HOLD &&
         handler != SIG_ERR;
}

static bool is_guarded(int number) {
  __hauberk_start_guards();
  return __hauberk_guards.takes_signals && number > 0 && number < NSIG;
}

// Its handler is SIG_DFL if the kernel does not tell.
static struct kernel_action kernels_action(int number) {
  struct kernel_action action = {0};
  SYSCALL(SYS_rt_sigaction, number, 0, &action, sizeof action.mask);
  return action;
}

static unsigned column_for(int number, handler_word word) {
  _Atomic handler_word *row = handlers[number];
  for (unsigned column = 0; column < ENTRY_POINTS; ++column) {
    handler_word found = 0;
    if (atomic_compare_exchange_strong(&row[column], &found, word) ||
        found == word)
      return column;
  }
  static atomic_uint turns[NSIG];
  uintptr_t in_force = column_at((uintptr_t)kernels_action(number).handler);
  unsigned column;
  do
    column = LASTING_COLUMNS + turns[number]++ % REUSED_COLUMNS;
  while (column == in_force);
  row[column] = word;
  return column;
}

// `handler` may be an entry point already: a program's own `signal` passes on
// what it was given.
static sighandler_t entry_for(int number, sighandler_t handler,
                              handler_word flags, uintptr_t next) {
  handler_word word = flags | address_of(word_of(number, handler, next));
  __hauberk_remember(word, fact(FACT_HANDLER, number));
  return (sighandler_t)((uintptr_t)__hauberk_signal_entry +
                        (uintptr_t)column_for(number, word) * ENTRY_POINT_SIZE);
}

// Turns the program's flags into the kernel's, and returns those for the guard.
static handler_word split_flags(int number, unsigned *flags, signal_set mask) {
  handler_word ours = (*flags & SA_SIGINFO ? HANDLER_GETS_CONTEXT : 0) |
                      (*flags & SA_ONSTACK ? HANDLER_ON_STACK : 0);
  if (!hides_frames())
    return ours;
  if (*flags & SA_RESETHAND) {
    *flags |= *flags & SA_ONSTACK ? 0 : STACK_WAS_ADDED;
  } else if ((*flags & SA_NODEFER) && !(mask & set_of_signal(number))) {
    // The kernel would pile up a frame for each signal in the queue.
    ours |= HANDLER_REENTERS;
    *flags &= ~SA_NODEFER;
  }
  *flags |= SA_ONSTACK;
  return ours;
}

// Turns the kernel's action into the one that the program gave.
static void show_own_action(int number, struct sigaction *action,
                            uintptr_t next) {
  const unsigned marked = SA_RESETHAND | SA_ONSTACK | STACK_WAS_ADDED;
  unsigned *flags = (unsigned *)&action->sa_flags;
  if ((*flags & marked) == marked && hides_frames())
    *flags &= ~(SA_ONSTACK | STACK_WAS_ADDED);
  if (!is_entry(action->sa_handler))
    return;
  handler_word word = word_of(number, action->sa_handler, next);
  action->sa_handler = (sighandler_t)address_of(word);
  *flags &= word & HANDLER_ON_STACK ? ~0 : ~SA_ONSTACK;
  *flags |= word & HANDLER_REENTERS ? SA_NODEFER : 0;
}

// libc refuses the numbers of its own signals.
bool __hauberk_adopt_handler(int number) {
  if (!is_guarded(number))
    return false;
  struct kernel_action action = kernels_action(number);
  if (!is_function(action.handler))
    return false;
  unsigned flags = action.flags;
  handler_word ours = split_flags(number, &flags, action.mask);
  if (is_entry(action.handler) && flags == (unsigned)action.flags)
    return true;
  action.handler = entry_for(number, action.handler, ours, CALLER);
  action.flags = flags;
  return SYSCALL(SYS_rt_sigaction, number, &action, 0, sizeof action.mask) == 0;
}

int __hauberk_sigaction(int number, const struct sigaction *action,
                        struct sigaction *old) {
  if (!is_guarded(number))
    return NEXT(sigaction)(number, action, old);
  struct sigaction guarded;
  if (action && is_function(action->sa_handler)) {
    guarded = *action;
    action = &guarded;
    handler_word ours = split_flags(number, (unsigned *)&guarded.sa_flags,
                                    kernels_set(&guarded.sa_mask));
    guarded.sa_handler = entry_for(number, guarded.sa_handler, ours, CALLER);
  }
  int result = NEXT(sigaction)(number, action, old);
  if (result == 0 && old)
    show_own_action(number, old, CALLER);
  return result;
}
DECLARE_GUARD(sigaction) __attribute__((alias("__hauberk_sigaction")));

// libc chooses the flags of these, and does not call sigaction by its name.
static sighandler_t install(__typeof__(signal) *real, int number,
                            sighandler_t handler, uintptr_t next) {
  bool replaces = is_function(handler);
  sighandler_t old =
      real(number, replaces ? entry_for(number, handler, 0, next) : handler);
  if (replaces && old != SIG_ERR && hides_frames())
    __hauberk_adopt_handler(number);
  return is_entry(old) ? (sighandler_t)address_of(word_of(number, old, next))
                       : old;
}

#define GUARD_SIGNAL_BY(name, real)                                            \
  DECLARE_GUARD(name);                                                         \
  sighandler_t guard_##name(int number, sighandler_t handler) {                \
    return is_guarded(number) ? install(NEXT(real), number, handler, CALLER)   \
                              : NEXT(real)(number, handler);                   \
  }
#define GUARD_SIGNAL(name) GUARD_SIGNAL_BY(name, name)
EACH_LIKE_SIGNAL(GUARD_SIGNAL)

// To name an alias would bring libc's `signal` into a static program that has
// its own.
#ifdef EACH_ALIAS_OF_SIGNAL
#define GUARD_ALIAS(name) GUARD_SIGNAL_BY(name, signal)
EACH_ALIAS_OF_SIGNAL(GUARD_ALIAS)
#endif
