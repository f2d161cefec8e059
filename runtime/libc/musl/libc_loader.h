// Questions to musl's loader that take no lock. dl_iterate_phdr and dladdr take
// one that dlopen holds, and would hang in a signal's handler that interrupts
// it. These read the debugger's list, from which dlclose takes nothing.
// A dlopen that fails does take back the last records. Only a search for an
// address in no module reaches those.
#ifndef HAUBERK_LIBC_LOADER_H
#define HAUBERK_LIBC_LOADER_H

#include "module.h"
#include "system.h"

#include <link.h>

// A static program lacks it.
extern const struct r_debug *const _dl_debug_addr __attribute__((weak));

// The program headers are the first private fields of a record.
typedef const struct loader_record {
  struct link_map listed;
  const Elf64_Phdr *segments;
  int count;
} *loader_record;

INLINED bool record_holds(loader_record record, uintptr_t address) {
  uintptr_t start = UINTPTR_MAX, end = 0;
  for (int i = 0; address >= record->listed.l_addr && i < record->count; ++i) {
    const Elf64_Phdr *segment = &record->segments[i];
    if (segment->p_type != PT_LOAD)
      continue;
    start = segment->p_vaddr < start ? segment->p_vaddr : start;
    end = segment->p_vaddr + segment->p_memsz;
  }
  address -= record->listed.l_addr;
  return address >= __builtin_align_down(start, SMALLEST_PAGE_SIZE) &&
         address < __builtin_align_up(end, SMALLEST_PAGE_SIZE);
}

// The loader's record of the module that has this address, or null.
INLINED loader_record record_at(const void *address) {
  const struct link_map *next = &_dl_debug_addr ? _dl_debug_addr->r_map : NULL;
  while (next && !record_holds((loader_record)next, (uintptr_t)address))
    next = next->l_next;
  return (loader_record)next;
}

INLINED const char *path_in(loader_record record) {
  return record->listed.l_name;
}

INLINED bool is_listed_last(const struct module *module) {
  loader_record record = record_at(module->segments);
  return !&_dl_debug_addr || (record && !record->listed.l_next);
}

// Whether the first module that the loader lists is the program. There is no
// dlmopen.
INLINED bool is_program(const struct module *first) {
  (void)first;
  return true;
}

// Whether a module came with the program, though no other may name its file.
// The loader is libc, and the vDSO, which has no name, follows the libraries.
INLINED bool came_unasked(const struct module *module) {
  return (module->name && !*module->name) ||
         (&_dl_debug_addr && module->base == _dl_debug_addr->r_ldbase);
}

// 0 if ask_loader_quickly cannot answer.
INLINED size_t probe_loader(const struct module *self, const void *address) {
  (void)self, (void)address;
  return &_dl_debug_addr != NULL;
}

INLINED bool ask_loader_quickly(size_t clue, uintptr_t address,
                                struct module *found) {
  (void)clue;
  loader_record record = record_at((const void *)address);
  if (record)
    *found = (struct module){record->listed.l_addr, record->segments,
                             record->count, record->listed.l_name};
  return record;
}

#endif
