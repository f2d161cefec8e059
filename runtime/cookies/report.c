// What a function calls when its cookie has changed.

#include "layout.h"
#include "violation.h"

#pragma GCC visibility push(hidden)
_Noreturn void __hauberk_fail_cookie(void);
void __hauberk_recover_cookie(void);
#pragma GCC visibility pop

// The note tells the audit that the code in this section never returns.
__attribute__((section(".text.hauberk.jumps"))) void
__hauberk_fail_cookie(void) {
  __hauberk_fail(VIOLATION_COOKIE, (uintptr_t)__builtin_return_address(0));
}

void __hauberk_recover_cookie(void) {
  __hauberk_recover(VIOLATION_COOKIE, (uintptr_t)__builtin_return_address(0));
}
