#include "layout.h"
#include "options.h"

#include <elf.h>

const char __hauberk_with_recover = 0;

const bool __hauberk_guards_recover = true;

// Tells the audit.
__attribute__((section(NOTE_SECTION), used, aligned(4))) static const struct {
  Elf64_Nhdr head;
  char name[sizeof NOTE_NAME];
} note = {{sizeof NOTE_NAME, 0, NOTE_TYPE_GUARDS_RECOVER}, NOTE_NAME};
