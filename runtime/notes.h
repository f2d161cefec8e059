// Hauberk's ELF notes in a loaded module (docs/formats.md).
#ifndef HAUBERK_NOTES_H
#define HAUBERK_NOTES_H

#include "layout.h"
#include "module.h"

#pragma GCC visibility push(hidden)

// How every note of ours starts, in every version.
struct note {
  Elf64_Nhdr header;
  char name[sizeof NOTE_NAME];
  uint32_t version;
};

// This version's note of NOTE_TYPE_RUNTIME.
struct __attribute__((packed)) runtime_note {
  struct note start;
  uint64_t zero, key_page, marker_record;
  uint64_t for_the_audit[8];
  uint64_t graph, graph_end;
};

// The module's first note of this type, or null.
const struct note *__hauberk_find_note(const struct module *, uint32_t type);

// The address for which a field of the note stands.
static inline uintptr_t noted_address(const struct module *module,
                                      const struct runtime_note *note,
                                      uint64_t field) {
  return module->base + (field - note->zero);
}

#pragma GCC visibility pop

#endif
