// The loader's lists are in writable memory, where an intruder could hide a
// module or invent one. So the modules that can never be unloaded, the program
// and what it was started with, are copied to a read-only list at start-up.
// Each module also knows itself. Only for other addresses is the loader asked.

#include "module.h"

#include "abi/pointers.h"
#include "libc_loader.h"
#include "state.h"
#include "system.h"

#include <link.h>
#include <sys/auxv.h>

#pragma weak dl_iterate_phdr
#pragma weak getauxval
extern const Elf64_Ehdr __ehdr_start
    __attribute__((weak, visibility("hidden")));

struct lasting_module {
  uintptr_t start, size;
  struct module module;
};

// It follows the anchor, and the first module to start fills it in.
struct lasting_modules {
  bool is_filled;
  struct abilities abilities;
  size_t count;
  // The first module's choice holds for all, since later ones would read an
  // environment that may have been overwritten.
  struct destination destination;
  struct lasting_module rows[(MODULES_SIZE - sizeof(struct destination)) /
                                 sizeof(struct lasting_module) -
                             1];
};

const Elf64_Phdr *__hauberk_segment_of(const struct module *module,
                                       unsigned type, uintptr_t address,
                                       size_t size) {
  for (unsigned i = 0; i < module->count; ++i) {
    const Elf64_Phdr *segment = &module->segments[i];
    uint64_t inside = address - module->base - segment->p_vaddr;
    if (segment->p_type == type && inside < segment->p_memsz &&
        size <= segment->p_memsz - inside)
      return segment;
  }
  return NULL;
}

const void *__hauberk_segment_start(const struct module *module,
                                    unsigned type) {
  for (unsigned i = 0; i < module->count; ++i)
    if (module->segments[i].p_type == type)
      return (const void *)(module->base + module->segments[i].p_vaddr);
  return NULL;
}

uint64_t __hauberk_dynamic_value(const struct module *module,
                                 Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = __hauberk_segment_start(module, PT_DYNAMIC);
       entry && entry->d_tag; ++entry)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

// Some loaders add the base to some of the entries.
const void *__hauberk_dynamic_table(const struct module *module,
                                    Elf64_Sxword tag) {
  uint64_t address = __hauberk_dynamic_value(module, tag);
  if (address && !__hauberk_segment_of(module, PT_LOAD, address, 1))
    address += module->base;
  return (const void *)address;
}

// One more than the highest symbol in a table of relocations, or `least`.
static size_t count_relocated(const struct module *module, Elf64_Sxword table,
                              Elf64_Sxword size, size_t least) {
  const Elf64_Rela *rows = __hauberk_dynamic_table(module, table);
  for (size_t i = rows ? __hauberk_dynamic_value(module, size) / sizeof *rows
                       : 0;
       i--;)
    if (ELF64_R_SYM(rows[i].r_info) >= least)
      least = ELF64_R_SYM(rows[i].r_info) + 1;
  return least;
}

struct gnu_hash {
  uint32_t bucket_count, first_symbol, filter_words, filter_shift;
  uint64_t filter[];
};

// Only a hash table tells. GNU's has it at the end of its last chain.
size_t __hauberk_symbol_count(const struct module *module) {
  const uint32_t *classic = __hauberk_dynamic_table(module, DT_HASH);
  if (classic)
    return classic[1];
  const struct gnu_hash *hash = __hauberk_dynamic_table(module, DT_GNU_HASH);
  if (!hash)
    return 0;
  const uint32_t *buckets = (const void *)&hash->filter[hash->filter_words];
  size_t last = 0;
  for (size_t i = hash->bucket_count; !last && i--;)
    last = buckets[i];
  // With no exports, GNU ld's table does not count the imports either.
  if (last < hash->first_symbol)
    return count_relocated(
        module, DT_RELA, DT_RELASZ,
        count_relocated(module, DT_JMPREL, DT_PLTRELSZ, hash->first_symbol));
  while (buckets[hash->bucket_count + last - hash->first_symbol] % 2 == 0)
    ++last;
  return last + 1;
}

uint32_t __hauberk_fingerprint(const struct module *module) {
  uint32_t hash =
      NAME_HASH_BASIS ^ (uint32_t)(module->base / SMALLEST_PAGE_SIZE);
  for (unsigned i = 0; i < module->count; ++i)
    hash = (hash ^ (uint32_t)module->segments[i].p_memsz) * NAME_HASH_PRIME;
  return hash;
}

static uintptr_t first_page(const struct module *module,
                            const Elf64_Phdr *segment) {
  return __builtin_align_down(module->base + segment->p_vaddr, page_size());
}

static uintptr_t end_of_pages(const struct module *module,
                              const Elf64_Phdr *segment) {
  return __builtin_align_up(module->base + segment->p_vaddr + segment->p_memsz,
                            page_size());
}

// Whether a segment with all of these flags has a part in the address's page.
static bool maps(const struct module *module, uintptr_t address,
                 unsigned flags) {
  for (unsigned i = 0; i < module->count; ++i) {
    const Elf64_Phdr *segment = &module->segments[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
        first_page(module, segment) <= address &&
        address < end_of_pages(module, segment))
      return true;
  }
  return false;
}

struct module __hauberk_listed_module(const struct dl_phdr_info *listed) {
  return (struct module){listed->dlpi_addr, listed->dlpi_phdr,
                         listed->dlpi_phnum, listed->dlpi_name};
}

// A static program may have no loader to ask.
static struct module own_module(void) {
  const Elf64_Ehdr *header = &__ehdr_start;
  if (!header)
    return (struct module){0};
  const Elf64_Phdr *segments =
      (const void *)((const char *)header + header->e_phoff);
  for (unsigned i = 0; i < header->e_phnum; ++i)
    if (segments[i].p_type == PT_LOAD)
      return (struct module){(uintptr_t)header - segments[i].p_vaddr +
                                 segments[i].p_offset,
                             segments, header->e_phnum, NULL};
  return (struct module){0};
}

struct search {
  uintptr_t address;
  struct module *found;
};

static int is_wanted(struct dl_phdr_info *listed, size_t size, void *argument) {
  (void)size;
  const struct search *search = argument;
  *search->found = __hauberk_listed_module(listed);
  return maps(search->found, search->address, 0);
}

// dl_iterate_phdr takes a lock. It serves until start-up is over, and for a
// libc that has nothing else.
static bool ask_loader(uintptr_t argument) {
  struct search *search = (struct search *)argument;
  if (__hauberk_state.loader_clue)
    return ask_loader_quickly(__hauberk_state.loader_clue, search->address,
                              search->found);
  if (dl_iterate_phdr)
    return dl_iterate_phdr(is_wanted, search);
  *search->found = own_module();
  return true;
}

static bool find_known(uintptr_t address, struct module *found) {
  const struct lasting_modules *lasting = __hauberk_state.lasting_modules;
  for (size_t i = 0; lasting && i < lasting->count; ++i) {
    const struct lasting_module *row = &lasting->rows[i];
    if (address - row->start < row->size && maps(&row->module, address, 0)) {
      *found = row->module;
      return true;
    }
  }
  *found = __hauberk_state.self;
  return maps(found, address, 0);
}

// The only module that the address can belong to.
static bool find_candidate(uintptr_t address, struct module *found) {
  return find_known(address, found) ||
         __hauberk_cpu_with_vectors(
             ask_loader, (uintptr_t)&(struct search){address, found});
}

bool __hauberk_find_module(uintptr_t address, struct module *found) {
  return find_candidate(address, found) &&
         __hauberk_segment_of(found, PT_LOAD, address, 1);
}

bool __hauberk_find_code(uintptr_t address, struct module *found) {
  return find_candidate(address, found) && maps(found, address, PF_X);
}

bool __hauberk_is_code(uintptr_t address) {
  struct module module;
  return (find_known(address, &module) ||
          ask_loader((uintptr_t)&(struct search){address, &module})) &&
         maps(&module, address, PF_X);
}

bool __hauberk_is_read_only(uintptr_t address, size_t size) {
  struct module module;
  if (!find_candidate(address, &module))
    return false;
  const Elf64_Phdr *load =
      __hauberk_segment_of(&module, PT_LOAD, address, size);
  return load && (!(load->p_flags & PF_W) ||
                  __hauberk_segment_of(&module, PT_GNU_RELRO, address, size));
}

static int add_row(struct dl_phdr_info *listed, size_t size, void *argument) {
  (void)size;
  struct lasting_modules *list = argument;
  struct module module = __hauberk_listed_module(listed);
  uintptr_t start = UINTPTR_MAX, end = 0;
  for (unsigned i = 0; i < module.count; ++i) {
    const Elf64_Phdr *segment = &module.segments[i];
    if (segment->p_type == PT_LOAD && first_page(&module, segment) < start)
      start = first_page(&module, segment);
    if (segment->p_type == PT_LOAD && end_of_pages(&module, segment) > end)
      end = end_of_pages(&module, segment);
  }
  list->rows[list->count++] =
      (struct lasting_module){start, end - start, module};
  return list->count == sizeof list->rows / sizeof *list->rows;
}

const char *__hauberk_file_name(const struct module *module) {
  return module->name ? file_name_of(module->name) : "";
}

const char *__hauberk_own_name(const struct module *module) {
  const char *names = __hauberk_dynamic_table(module, DT_STRTAB);
  return names ? names + __hauberk_dynamic_value(module, DT_SONAME) : "";
}

static bool has_name(const struct module *module, const char *wanted) {
  return module->name && (same_text(__hauberk_file_name(module), wanted) ||
                          same_text(module->name, wanted));
}

bool __hauberk_needs(const struct module *module,
                     const struct module *library) {
  const char *names = __hauberk_dynamic_table(module, DT_STRTAB);
  for (const Elf64_Dyn *entry = __hauberk_segment_start(module, PT_DYNAMIC);
       names && entry->d_tag; ++entry)
    if (entry->d_tag == DT_NEEDED &&
        has_name(library, names + entry->d_un.d_val))
      return true;
  return false;
}

// The loader lists the program and what is preloaded, then all that these need,
// and only then what dlopen has added.
static size_t count_lasting(const struct lasting_modules *list) {
  size_t count = list->count && is_program(&list->rows[0].module);
  for (size_t row = 1; count && row < list->count; ++row)
    if (came_unasked(&list->rows[row].module))
      count = row + 1;
  for (size_t i = 0; i < count; ++i) {
    const struct module *module = &list->rows[i].module;
    const char *names = __hauberk_dynamic_table(module, DT_STRTAB);
    for (const Elf64_Dyn *entry = __hauberk_segment_start(module, PT_DYNAMIC);
         names && entry->d_tag; ++entry) {
      if (entry->d_tag != DT_NEEDED)
        continue;
      size_t row = 0;
      while (row < list->count &&
             !has_name(&list->rows[row].module, names + entry->d_un.d_val))
        ++row;
      if (row < list->count && row >= count)
        count = row + 1;
    }
  }
  return count;
}

// Empty if it has no code.
static struct code_range first_code(const struct module *module) {
  for (unsigned i = 0; i < module->count; ++i) {
    const Elf64_Phdr *segment = &module->segments[i];
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
      return (struct code_range){first_page(module, segment),
                                 end_of_pages(module, segment)};
  }
  return (struct code_range){0};
}

static struct lasting_modules *list_at(uintptr_t anchor) {
  return (void *)(anchor + MODULES_OFFSET);
}

const struct abilities *__hauberk_known_abilities(uintptr_t anchor) {
  return list_at(anchor)->is_filled ? &list_at(anchor)->abilities : NULL;
}

void __hauberk_list_modules(uintptr_t anchor) {
  struct state *state = &__hauberk_state;
  struct lasting_modules *list = list_at(anchor);
  if (!list->is_filled) {
    if (dl_iterate_phdr)
      dl_iterate_phdr(add_row, list);
    list->count = count_lasting(list);
    if (list->count && getauxval)
      list->rows[0].module.name = (const char *)getauxval(AT_EXECFN);
    __hauberk_choose_by_environment(&list->destination);
    list->abilities = state->abilities;
    list->is_filled = true;
    for (size_t at = 0; at < MODULES_SIZE; at += KEY_PAGE_SIZE)
      __hauberk_freeze((const char *)list + at);
  }
  state->lasting_modules = list;
  __hauberk_inherit_destination(&state->destination, &list->destination);
  struct module self;
  if (find_candidate((uintptr_t)__hauberk_key_page, &self))
    state->self = self;
  state->own_code = first_code(&state->self);
  if (list->count)
    state->program_code = first_code(&list->rows[0].module);
  state->loader_clue = probe_loader(&state->self, __hauberk_key_page);
}

size_t __hauberk_count_lasting(void) {
  const struct lasting_modules *lasting = __hauberk_state.lasting_modules;
  return lasting ? lasting->count : 0;
}

const struct module *__hauberk_lasting(size_t index) {
  return &__hauberk_state.lasting_modules->rows[index].module;
}
