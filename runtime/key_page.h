// Makes the key page, and maps it into modules.
#ifndef HAUBERK_KEY_PAGE_H
#define HAUBERK_KEY_PAGE_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// One form of the page.
struct form {
  const char *name; // of its memfd
  const uint8_t *template;
  bool has_key; // whether the template has placeholders for a new key
  bool is_readable;
};

// Maps it, with the round keys after it, and returns its address. `place` is
// null, or memory to replace.
uintptr_t __hauberk_map_form(struct form, uintptr_t anchor, void *place);

// Draws a key, and returns the anchor: a mapping of its page that is never
// removed. `may_call_libc` is false while libc may not be relocated.
uintptr_t __hauberk_create_key_page(bool may_call_libc);

// Puts the anchor's page in this module's place for it.
void __hauberk_attach_key_page(uintptr_t anchor);

// For text relocations, after which the loader makes all code readable.
void __hauberk_protect_key_page(void);

// False where the kernel cannot keep loads from code.
bool __hauberk_key_is_execute_only(uintptr_t anchor);

// For -fhauberk-require-execute-only: refuses to start if a load could reach
// the key. The processor's key_form.c has it.
void __hauberk_refuse_readable_key(uintptr_t anchor);

#pragma GCC visibility pop

#endif
