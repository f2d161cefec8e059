// Symbols cannot carry one key to all modules: version scripts and RTLD_LOCAL
// hide them, and dlclose takes them away. So modules look for each other's
// notes. The kernel's list of mappings covers what the loader's list cannot: a
// key whose modules were all unloaded, and one in another dlmopen namespace.

#include "start.h"

#include "libc_process.h"
#include "maps.h"
#include "message.h"
#include "notes.h"
#include "system.h"

#include <link.h>
#include <sys/auxv.h>

#pragma weak dl_iterate_phdr
#pragma weak getauxval
#pragma weak _DYNAMIC

// What the notes of the listed modules tell.
struct census {
  uintptr_t anchor;
  struct module own;
  bool is_program; // of this module
  bool has_program_started;
  uint32_t lowest_version, highest_version;
  const char *oldest; // the name of a module with the lowest version
};

static int count_module(struct dl_phdr_info *listed, size_t size,
                        void *argument) {
  (void)size;
  struct census *census = argument;
  struct module module = __hauberk_listed_module(listed);
  const struct runtime_note *note =
      (const void *)__hauberk_find_note(&module, NOTE_TYPE_RUNTIME);
  if (!note)
    return 0;
  uint32_t version = note->start.version;
  if (version < census->lowest_version) {
    census->lowest_version = version;
    census->oldest = listed->dlpi_name;
  }
  if (version > census->highest_version)
    census->highest_version = version;
  if (version != KEY_PAGE_VERSION)
    return 0;
  const uint8_t *page =
      (const uint8_t *)noted_address(&module, note, note->key_page);
  if (page == __hauberk_key_page) {
    census->own = module;
    census->is_program = !*listed->dlpi_name;
  }
  if (!census->anchor) {
    census->anchor = __hauberk_cpu_anchor(page);
    census->has_program_started = census->anchor && !*listed->dlpi_name;
  }
  return 0;
}

static _Noreturn void refuse_mixture(const char *oldest) {
  // The loader gives the program no name.
  if (!*oldest)
    oldest = getauxval ? (const char *)getauxval(AT_EXECFN) : "the program";
  struct message reason;
  reason.length = 0;
  __hauberk_message_add(&reason, oldest);
  __hauberk_message_add(&reason,
                        " was built by an older Hauberk than another module of "
                        "this process, and the two cannot share a key; rebuild "
                        "it with the newer one");
  reason.text[reason.length] = 0;
  __hauberk_refuse(reason.text, 0);
}

static void take_census(struct census *census) {
  *census = (struct census){.lowest_version = UINT32_MAX};
  dl_iterate_phdr(count_module, census);
  if (census->lowest_version < census->highest_version)
    refuse_mixture(census->oldest);
}

// The runtime of version 1 calls this, with any stack alignment.
ALIGNS_STACK static void refuse_newcomer(void) {
  struct census census;
  if (dl_iterate_phdr)
    take_census(&census);
  refuse_mixture("a library in another dlmopen namespace");
}

static bool is_key_page(const struct mapping *mapping, uintptr_t unused) {
  (void)unused;
  return mapping->permissions[2] == 'x' &&
         (same_text(mapping->path, "/memfd:" KEY_PAGE_NAME " (deleted)") ||
          starts_with(mapping->path, "/memfd:" KEY_PAGE_NAME "-"));
}

// When patchelf moves the dynamic section, it fills the old one with letters.
// A module that it was used on is taken to need libraries.
static bool needs_libraries(void) {
  for (const Elf64_Dyn *entry = _DYNAMIC; entry && entry->d_tag; ++entry)
    if (entry->d_tag == DT_NEEDED || entry->d_tag > DT_HIPROC)
      return true;
  return false;
}

// Early on, libc is usable only if the loader had to relocate it before us, and
// has already filled in our pointer to it.
bool __hauberk_may_call_libc(bool early) {
  return !early || needs_libraries() || is_libc_always_ready();
}

uintptr_t __hauberk_find_anchor(bool early) {
  __hauberk_check_placement();
  struct census census = {0};
  if (dl_iterate_phdr && __hauberk_may_call_libc(early))
    take_census(&census);
  if (LIBC_LISTS_EVERY_KEY)
    return census.anchor;
  // The program is never unloaded, so its tripwire serves for its libraries.
  if (_DYNAMIC && !census.has_program_started)
    __hauberk_lay_tripwire(&census.own, refuse_newcomer);
  if (census.anchor || census.is_program || !_DYNAMIC)
    return census.anchor;
  struct mapping mapping;
  return __hauberk_find_mapping(is_key_page, 0, &mapping)
             ? __hauberk_cpu_anchor((const uint8_t *)mapping.start)
             : 0;
}
