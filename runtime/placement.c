// The routines in assembly lie at fixed distances, and some run into the next.
// BOLT would part them. It puts the code that it moves after the module's data.

#include "start.h"

#include "cpu.h"
#include "message.h"
#include "state.h"

#pragma GCC visibility push(hidden)
extern const char __hauberk_check[];
// These are missing without the guard of signals.
__attribute__((weak)) extern const char __hauberk_signal_entry[],
    __hauberk_signal_entered[], __hauberk_signal_return[];
#pragma GCC visibility pop

static bool is_moved(const void *routine) {
  uintptr_t data = (uintptr_t)&__hauberk_state;
  return (uintptr_t)__hauberk_key_page < data && data < (uintptr_t)routine;
}

void __hauberk_check_placement(void) {
  if (is_moved(__hauberk_check) || is_moved(__hauberk_signal_entry) ||
      is_moved(__hauberk_signal_entered) || is_moved(__hauberk_signal_return))
    __hauberk_refuse("the runtime's code was moved after linking; give "
                     "llvm-bolt the option --skip-funcs='__hauberk.*'",
                     0);
}
