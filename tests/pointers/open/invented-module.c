// The loader's list is writable. A module that an intruder adds to it opens no
// type, though the same module does once it is really loaded.
// RUN: echo 'void enrol(void *); void use(void) { enrol(0); }' > %t.c
// RUN: clang -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096 %t.c -o %t.so
// RUN: hauberk-cc -O2 -rdynamic %s -o %t
// RUN: diverted %t %t.so && stopped %t %t.so invented
#include "handlers.h"
#include "intruder.h"

#include <dlfcn.h>
#include <link.h>

struct table {
  handler first, second;
};

NOINLINE int enrol(struct table *table) { return table->first(0); }

// Makes the loader's record of a library lead to a writable copy of it.
static void replace_by_copy(struct link_map *map) {
  enum { PAGE = 4096, PAGES = 2, RECORD_WORDS = 128 };
  uintptr_t base = map->l_addr;
  char *copy = memcpy(aligned_alloc(PAGE, (size_t)PAGES * PAGE), (void *)base,
                      (size_t)PAGES * PAGE);
  for (uintptr_t *word = (void *)map; word < (uintptr_t *)map + RECORD_WORDS;
       ++word)
    if (*word - base < PAGE)
      *word += (uintptr_t)copy - base;
  for (Elf64_Dyn *entry = (void *)(copy + ((uintptr_t)map->l_ld - base));
       entry->d_tag; ++entry)
    if (entry->d_un.d_ptr - base < PAGE)
      entry->d_un.d_ptr += (uintptr_t)copy - base;
}

int main(int argc, char **argv) {
  struct link_map *map = dlopen(argv[1], RTLD_NOW);
  if (argc > 2)
    replace_by_copy(map);
  struct table table = {one, evil};
  corrupt('s', &table.first, &table.second);
  return enrol(&table);
}
