#include "module_set.h"

#include "abi/pointers.h"
#include "libc_loader.h"
#include "state.h"
#include "system.h"

#include <link.h>

#pragma weak dl_iterate_phdr

bool __hauberk_is_lasting(const struct module *module) {
  for (size_t i = __hauberk_count_lasting(); i--;)
    if (__hauberk_lasting(i)->segments == module->segments &&
        __hauberk_lasting(i)->base == module->base &&
        __hauberk_lasting(i)->count == module->count)
      return true;
  return false;
}

// The loader's list is writable, so an entry may be invented. A real module's
// ELF header is read-only, and its program headers follow unless a tool has
// moved them.
static bool is_real(const struct module *module) {
  for (unsigned i = 0; i < module->count; ++i) {
    const Elf64_Phdr *segment = &module->segments[i];
    if (segment->p_type != PT_LOAD || segment->p_offset)
      continue;
    uintptr_t start = module->base + segment->p_vaddr;
    const Elf64_Ehdr *header = (const void *)start;
    return start % SMALLEST_PAGE_SIZE == 0 &&
           starts_with((const char *)header->e_ident, ELFMAG) &&
           !overwrites((uintptr_t)&header->e_ident[EI_ABIVERSION]) &&
           header->e_phnum == module->count &&
           (header->e_phoff >= SMALLEST_PAGE_SIZE ||
            start + header->e_phoff == (uintptr_t)module->segments);
  }
  return false;
}

struct reading {
  struct module *into;
  size_t count, most;
};

static int read_listed(struct dl_phdr_info *listed, size_t size,
                       void *argument) {
  (void)size;
  struct reading *reading = argument;
  struct module module = __hauberk_listed_module(listed);
  if (__hauberk_is_lasting(&module) || is_real(&module))
    reading->into[reading->count++] = module;
  return reading->count == reading->most;
}

size_t __hauberk_read_modules(const struct module_set *set,
                              struct module *into) {
  if (set->is_listed) {
    struct reading reading = {into, 0, set->most};
    dl_iterate_phdr(read_listed, &reading);
    return reading.count;
  }
  size_t count = 0;
  for (; count < __hauberk_count_lasting(); ++count)
    into[count] = *__hauberk_lasting(count);
  if (!__hauberk_find_module((uintptr_t)&__hauberk_state, &into[count]))
    return count;
  return count + !__hauberk_is_lasting(&into[count]);
}

static struct module_set known_modules(bool is_whole) {
  const struct module *self = &__hauberk_state.self;
  return (struct module_set){
      .identity = __hauberk_is_lasting(self) ? 0 : __hauberk_fingerprint(self),
      .most = __hauberk_count_lasting() + 1,
      .is_whole = is_whole};
}

bool __hauberk_ask_known_modules(module_question *ask, uintptr_t argument) {
  struct module_set set = known_modules(false);
  return __hauberk_count_lasting() && ask(&set, argument);
}

static bool may_have_later_modules(void) {
  size_t count = __hauberk_count_lasting();
  return !count || !__hauberk_is_lasting(&__hauberk_state.self) ||
         !is_listed_last(__hauberk_lasting(count - 1));
}

static int count_listed(struct dl_phdr_info *listed, size_t size, void *count) {
  (void)listed, (void)size;
  ++*(size_t *)count;
  return 0;
}

struct question {
  module_question *ask;
  uintptr_t argument;
  bool answer;
};

// The lock can be taken again, and no module is unloaded while it is held.
static int ask_listed(struct dl_phdr_info *first, size_t size, void *argument) {
  (void)size;
  struct question *question = argument;
  struct module module = __hauberk_listed_module(first);
  uint32_t changes = first->dlpi_adds + first->dlpi_subs;
  struct module_set set = {
      .identity = (__hauberk_fingerprint(&module) ^ changes) * NAME_HASH_PRIME +
                  (uint32_t)__hauberk_count_lasting(),
      .is_whole = true,
      .is_listed = true};
  dl_iterate_phdr(count_listed, &set.most);
  question->answer = question->ask(&set, question->argument);
  return 1;
}

static bool ask_all(uintptr_t argument) {
  struct question *question = (struct question *)argument;
  if (dl_iterate_phdr && may_have_later_modules())
    return dl_iterate_phdr(ask_listed, question) && question->answer;
  struct module_set set = known_modules(true);
  return question->ask(&set, question->argument);
}

bool __hauberk_ask_all_modules(module_question *ask, uintptr_t argument) {
  return __hauberk_cpu_with_vectors(
      ask_all, (uintptr_t)&(struct question){ask, argument, false});
}
