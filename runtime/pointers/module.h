// Questions about a loaded ELF file, answered from its read-only headers.
#ifndef HAUBERK_POINTERS_MODULE_H
#define HAUBERK_POINTERS_MODULE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct module {
  uintptr_t base;
  const Elf64_Phdr *segments;
  unsigned count;
};

// These two call libc, so the vector registers must have been saved.
bool __hauberk_find_module(uintptr_t address, struct module *found);
bool __hauberk_is_read_only(uintptr_t address, size_t size);

// The first segment of that type that holds the range, or null.
const Elf64_Phdr *__hauberk_segment_of(const struct module *, unsigned type,
                                       uintptr_t address, size_t size);

// Whether a function starts here that is exported, or was not built with
// `pointers`.
bool __hauberk_is_open_entry(const struct module *, uintptr_t address);

#pragma GCC visibility pop

#endif
