// Symbols that a link may leave without a definition.
#ifndef HAUBERK_WEAK_H
#define HAUBERK_WEAK_H

#include <stdbool.h>

// Whether a hidden weak symbol has a definition. gold gives one that has none
// the address of the module's start.
static inline bool is_linked(const void *symbol) {
  extern const char __ehdr_start[] __attribute__((weak, visibility("hidden")));
  __asm__("" : "+r"(symbol));
  return symbol && symbol != __ehdr_start;
}

#endif
