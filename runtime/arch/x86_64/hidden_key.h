// Keeps the key from loads where there is no execute-only memory.
#ifndef HAUBERK_HIDDEN_KEY_H
#define HAUBERK_HIDDEN_KEY_H

#include "layout.h"

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { SPARE_SIZE = ROOM_BEFORE_ANCHOR };

// The template of what a hidden key's page holds.
extern const uint8_t __hauberk_template_secret[SECRET_SIZE];

// The template of the key page for this processor, or null if it has no AES.
const uint8_t *__hauberk_cpu_template(bool for_hidden_key);

// A hidden key is reached through the *base*: a register that new threads
// inherit, and that neither a call nor a signal saves in memory.
// `capabilities` is the kernel's AT_HWCAP2.
bool __hauberk_cpu_has_base(uint64_t capabilities);
bool __hauberk_cpu_base_is_free(void);
// Does nothing, and fails, if the page's address is 0. It leaves no copy of
// that in any other register.
bool __hauberk_cpu_set_base(const volatile uintptr_t *page);

// Draws a key, hides it, and points this thread's base at it. Fails if there is
// no base register, or the thread uses it. Signals must be blocked.
bool __hauberk_hide_key(uintptr_t anchor, bool may_call_libc);

// The routines call this in a thread whose base does not lead to the key, and
// then start again.
void __hauberk_regain_key(void);

// Spares such a thread that call. The key is the same either way, so an
// intruder who changes this gets a needless call, or a fault.
extern _Atomic bool __hauberk_spare_is_open;

#pragma GCC visibility pop

#endif
