// Checks a ucontext_t before libc uses it.

#include "guards/guard.h"

#include "libc_resumption.h"

void __hauberk_seal_context(ucontext_t *context) { seal_context(context); }

void __hauberk_check_context(const ucontext_t *context, uintptr_t next) {
  struct resumption saved = resumption_in(context);
  // Otherwise some contexts rightly have no seal.
  if (__hauberk_guards.takes_signals && !__hauberk_guards.misses_contexts &&
      !__hauberk_cpu_is_seal(SEAL_IN(context, CONTEXT_SEAL), place_in(context),
                             &saved, sizeof saved) &&
      !__hauberk_cpu_is_seal(SEAL_IN(context, EDITING_SEAL), (uintptr_t)context,
                             &any_registers, sizeof any_registers))
    __hauberk_guard_alarm("saved context", "setcontext", next);
}

DECLARE_GUARD(setcontext);
int guard_setcontext(const ucontext_t *context) {
  __hauberk_check_context(context, CALLER);
  return NEXT(setcontext)(context);
}
