// Checks a ucontext_t before libc uses it.

#include "guards/guard.h"

#include "guards/x86_64/resumption.h"

#pragma GCC visibility push(hidden)
void __hauberk_seal_context(ucontext_t *context);
void __hauberk_check_context(const ucontext_t *context, uintptr_t next);
#pragma GCC visibility pop

void __hauberk_seal_context(ucontext_t *context) { seal_context(context); }

void __hauberk_check_context(const ucontext_t *context, uintptr_t next) {
  const mcontext_t *machine = &context->uc_mcontext;
  struct resumption saved = resumption_in(context);
  // Otherwise some contexts rightly have no seal.
  if (__hauberk_guards.takes_signals && !__hauberk_guards.misses_contexts &&
      !__hauberk_cpu_is_seal(machine->__reserved1[CONTEXT_SEAL],
                             machine->gregs[REG_RIP], &saved, sizeof saved) &&
      !__hauberk_cpu_is_seal(machine->__reserved1[EDITING_SEAL],
                             (uintptr_t)context, &any_registers,
                             sizeof any_registers))
    __hauberk_guard_alarm("saved context", "setcontext", next);
}

DECLARE_GUARD(setcontext);
int guard_setcontext(const ucontext_t *context) {
  __hauberk_check_context(context, CALLER);
  return NEXT(setcontext)(context);
}
