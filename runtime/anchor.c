// Symbols cannot carry one key to all modules: version scripts and RTLD_LOCAL
// hide them, and dlclose takes them away. So modules look for each other's
// notes. The kernel's list of mappings covers what the loader's list cannot: a
// key whose modules were all unloaded, and one in another dlmopen namespace.

#include "anchor.h"

#include "maps.h"
#include "system.h"

#include <link.h>

#pragma weak dl_iterate_phdr
#pragma weak _DYNAMIC

struct hauberk_note {
  Elf64_Nhdr header;
  char name[sizeof NOTE_NAME];
  uint32_t version;
  int32_t page;
};

static bool is_ours(const struct hauberk_note *note) {
  return note->header.n_type == NOTE_TYPE &&
         note->header.n_namesz == sizeof NOTE_NAME &&
         same_text(note->name, NOTE_NAME) && note->version == KEY_PAGE_VERSION;
}

static uintptr_t anchor_in_segment(uintptr_t start, const Elf64_Phdr *segment) {
  size_t alignment = segment->p_align == 8 ? 8 : 4;
  for (size_t at = 0; at + sizeof(struct hauberk_note) <= segment->p_memsz;) {
    const struct hauberk_note *note = (const void *)(start + at);
    if (is_ours(note))
      return __hauberk_cpu_anchor((const uint8_t *)&note->page + note->page);
    at = __builtin_align_up(at + sizeof note->header + note->header.n_namesz,
                            alignment);
    at = __builtin_align_up(at + note->header.n_descsz, alignment);
  }
  return 0;
}

static int search_module(struct dl_phdr_info *module, size_t size,
                         void *result) {
  (void)size;
  uintptr_t *anchor = result;
  for (unsigned i = 0; !*anchor && i < module->dlpi_phnum; ++i) {
    const Elf64_Phdr *segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_NOTE)
      *anchor =
          anchor_in_segment(module->dlpi_addr + segment->p_vaddr, segment);
  }
  return *anchor != 0;
}

static bool is_key_page(const struct mapping *mapping, uintptr_t unused) {
  (void)unused;
  return mapping->permissions[2] == 'x' &&
         same_text(mapping->path, "/memfd:" KEY_PAGE_NAME " (deleted)");
}

static bool has_dynamic_tag(Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = _DYNAMIC; entry && entry->d_tag; ++entry)
    if (entry->d_tag == tag)
      return true;
  return false;
}

uintptr_t __hauberk_find_anchor(bool early) {
  // Early on, libc is usable only if the loader had to relocate it before us,
  // and has already filled in our pointer to it.
  bool ask_loader = dl_iterate_phdr && (!early || has_dynamic_tag(DT_NEEDED));
  uintptr_t anchor = 0;
  if (ask_loader) {
    dl_iterate_phdr(search_module, &anchor);
    bool is_executable = !_DYNAMIC || has_dynamic_tag(DT_DEBUG);
    if (anchor || is_executable)
      return anchor;
  }
  struct mapping mapping;
  if (__hauberk_find_mapping(is_key_page, 0, &mapping))
    anchor = __hauberk_cpu_anchor((const uint8_t *)mapping.start);
  return anchor;
}
