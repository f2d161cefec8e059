// Questions to glibc's loader that take no lock, unlike dl_iterate_phdr and
// dladdr. glibc 2.34 cannot answer them.
#ifndef HAUBERK_LIBC_LOADER_H
#define HAUBERK_LIBC_LOADER_H

#include "module.h"
#include "system.h"

#include <dlfcn.h>
#include <link.h>

#pragma weak _dl_find_object

// The loader's record of the module that has this address, or null.
typedef const struct link_map *loader_record;
INLINED loader_record record_at(const void *address) {
  struct dl_find_object found;
  return _dl_find_object && _dl_find_object((void *)address, &found) == 0
             ? found.dlfo_link_map
             : NULL;
}

INLINED const char *path_in(loader_record record) { return record->l_name; }

// Only for a lasting module, whose record the loader never frees.
INLINED bool is_listed_last(const struct module *module) {
  loader_record record = record_at(module->segments);
  return record && !record->l_next;
}

// Whether the first module that the loader lists is the program. In a namespace
// of dlmopen it is not, and has a name.
INLINED bool is_program(const struct module *first) {
  return !first->name || !*first->name;
}

// Whether a module came with the program, though no other names its file. The
// vDSO needs no such mark, since it is listed before the libraries.
INLINED bool came_unasked(const struct module *module) {
  (void)module;
  return false;
}

// Some private fields of a record. Nothing else in it leads to the program
// headers once patchelf has moved them.
struct loaded_headers {
  const Elf64_Phdr *segments;
  Elf64_Addr entry;
  Elf64_Half count;
};

// Their offset, or 0 if it cannot be found. `address` lies in `self`.
INLINED size_t probe_loader(const struct module *self, const void *address) {
  enum { LONGEST_RECORD = 1024 };
  const char *record = (const char *)record_at(address);
  for (size_t at = sizeof(struct link_map); record && at < LONGEST_RECORD;
       at += sizeof(void *)) {
    const struct loaded_headers *headers = (const void *)(record + at);
    if (headers->segments == self->segments && headers->count == self->count)
      return at;
  }
  return 0;
}

INLINED bool ask_loader_quickly(size_t clue, uintptr_t address,
                                struct module *found) {
  loader_record record = record_at((const void *)address);
  if (!record)
    return false;
  const struct loaded_headers *headers =
      (const void *)((const char *)record + clue);
  *found = (struct module){record->l_addr, headers->segments, headers->count,
                           record->l_name};
  return true;
}

#endif
