// The linker fills in a module's tables of constructors and destructors, so
// their entries have no tags. A hardened libc checks them like any pointer.

#include "pointers/constructors.h"

#include "libc_facts.h"
#include "pointers/tags.h"

#pragma GCC visibility push(hidden)
__attribute__((weak)) extern const uint64_t __init_array_start[],
    __init_array_end[], __fini_array_start[], __fini_array_end[];
#pragma GCC visibility pop

static void sign_table(const uint64_t *slot, const uint64_t *end) {
  for (; slot < end; ++slot)
    __hauberk_write_tag(*slot, (uintptr_t)slot, CONSTRUCTOR_LABEL);
}

void __hauberk_sign_constructors(void) {
  if (!LIBC_MAY_BE_HARDENED)
    return;
  sign_table(__init_array_start, __init_array_end);
  sign_table(__fini_array_start, __fini_array_end);
}

static bool is_in_table(const struct module *module, Elf64_Sxword table,
                        Elf64_Sxword size, uint64_t value) {
  const uint64_t *entries = __hauberk_dynamic_table(module, table);
  for (size_t i = __hauberk_dynamic_value(module, size) / WORD; entries && i--;)
    if (entries[i] == value)
      return true;
  return false;
}

bool __hauberk_is_constructor(uint64_t value) {
  struct module module;
  return __hauberk_find_code(value, &module) &&
         (value == (uintptr_t)__hauberk_dynamic_table(&module, DT_INIT) ||
          value == (uintptr_t)__hauberk_dynamic_table(&module, DT_FINI) ||
          is_in_table(&module, DT_INIT_ARRAY, DT_INIT_ARRAYSZ, value) ||
          is_in_table(&module, DT_FINI_ARRAY, DT_FINI_ARRAYSZ, value));
}
