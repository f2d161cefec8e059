// Inside a hardened libc the runtime starts before libc can answer anything.
// The entry of such a libc notes where the kernel has put the process's
// arguments.
#ifndef HAUBERK_INITIAL_STACK_H
#define HAUBERK_INITIAL_STACK_H

#include "weak.h"

#include <elf.h>
#include <stdbool.h>

extern const uint64_t *const __hauberk_initial_stack
    __attribute__((weak, visibility("hidden")));

static inline bool has_hardened_entry(void) {
  return is_linked((const void *)&__hauberk_initial_stack);
}

// Only for the start of the process: the program may write there later. Null if
// this module has no such entry.
static inline const Elf64_auxv_t *initial_auxiliary_vector(void) {
  if (!has_hardened_entry() || !__hauberk_initial_stack)
    return 0;
  // It follows the count of arguments, the arguments and the environment.
  const uint64_t *word = __hauberk_initial_stack + *__hauberk_initial_stack + 2;
  while (*word++)
    ;
  return (const Elf64_auxv_t *)word;
}

#endif
