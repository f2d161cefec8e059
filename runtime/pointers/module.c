// The loader's list of modules is writable, so it only says where to look. What
// is found there counts if the kernel says that it cannot be written.

#include "pointers/module.h"

#include "system.h"

#include <errno.h>
#include <link.h>
#include <linux/futex.h>

#pragma weak dl_iterate_phdr
extern const Elf64_Ehdr __ehdr_start
    __attribute__((weak, visibility("hidden")));

// As in docs/formats.md.
struct record {
  uint8_t version, method;
  uint16_t protections;
  int32_t entry;
  uint32_t size, flags;
};
enum { RECORD_VERSION = 1, PROTECTION_POINTERS = 1 << 2 };

// The one form of .eh_frame_hdr that linkers write.
struct frame_index {
  uint8_t version, frames_encoding, count_encoding, table_encoding;
  int32_t frames;
  uint32_t count;
  struct {
    int32_t entry, frame;
  } table[];
};
enum { ENCODING_UDATA4 = 0x03, ENCODING_DATAREL_SDATA4 = 0x3b };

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

// Has the kernel add 0 to the word.
static bool is_writable(const void *word) {
  return SYSCALL(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) != -EFAULT;
}

static const Elf64_Phdr *first_load(const struct module *module) {
  for (unsigned i = 0; i < module->count; ++i)
    if (module->segments[i].p_type == PT_LOAD)
      return &module->segments[i];
  return NULL;
}

struct search {
  uintptr_t address;
  const Elf64_Ehdr *header;
};

static int search_module(struct dl_phdr_info *listed, size_t size,
                         void *argument) {
  (void)size;
  struct search *search = argument;
  struct module module = {listed->dlpi_addr, listed->dlpi_phdr,
                          listed->dlpi_phnum};
  if (!__hauberk_segment_of(&module, PT_LOAD, search->address, 1))
    return 0;
  const Elf64_Phdr *first = first_load(&module);
  search->header = (void *)(module.base + first->p_vaddr - first->p_offset);
  return 1;
}

static bool holds(const Elf64_Ehdr *header, uintptr_t address,
                  struct module *found) {
  if (*(const uint32_t *)header->e_ident != *(const uint32_t *)ELFMAG)
    return false;
  found->segments = (const void *)((const char *)header + header->e_phoff);
  found->count = header->e_phnum;
  const Elf64_Phdr *first = first_load(found);
  if (!first)
    return false;
  found->base = (uintptr_t)header - first->p_vaddr + first->p_offset;
  return __hauberk_segment_of(found, PT_LOAD, address, 1);
}

bool __hauberk_find_module(uintptr_t address, struct module *found) {
  // A static program may have no list.
  if (&__ehdr_start && holds(&__ehdr_start, address, found))
    return true;
  struct search search = {address, NULL};
  return dl_iterate_phdr && dl_iterate_phdr(search_module, &search) &&
         !is_writable(search.header) && holds(search.header, address, found);
}

bool __hauberk_is_read_only(uintptr_t address, size_t size) {
  struct module module;
  if (!__hauberk_find_module(address, &module))
    return false;
  const Elf64_Phdr *load =
      __hauberk_segment_of(&module, PT_LOAD, address, size);
  return load && (!(load->p_flags & PF_W) ||
                  __hauberk_segment_of(&module, PT_GNU_RELRO, address, size));
}

static bool starts_frame(const struct module *module, uintptr_t address) {
  for (unsigned i = 0; i < module->count; ++i) {
    const struct frame_index *index =
        (const void *)(module->base + module->segments[i].p_vaddr);
    if (module->segments[i].p_type != PT_GNU_EH_FRAME ||
        index->count_encoding != ENCODING_UDATA4 ||
        index->table_encoding != ENCODING_DATAREL_SDATA4)
      continue;
    for (uint32_t row = 0; row < index->count; ++row)
      if ((uintptr_t)index + index->table[row].entry == address)
        return true;
  }
  return false;
}

static bool is_symbol_of(const Elf64_Sym *symbol, uint64_t value) {
  return symbol->st_value == value &&
         (symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) ||
          symbol->st_info == ELF64_ST_INFO(STB_WEAK, STT_FUNC));
}

static bool is_record_of(const struct record *record, uintptr_t address) {
  return (uintptr_t)&record->entry + record->entry == address &&
         record->version == RECORD_VERSION &&
         (record->protections & PROTECTION_POINTERS);
}

// Some linkers put tables in the segment of the code, and so of the key page.
static bool may_hold_tables(const struct module *module,
                            const Elf64_Phdr *segment) {
  if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R)
    return false;
  return !(segment->p_flags & PF_X) || segment == first_load(module);
}

// Section headers are not loaded, so symbols and records are known by their
// shape: each names the address exactly. The answer is remembered.
bool __hauberk_is_open_entry(const struct module *module, uintptr_t address) {
  bool hardened = false;
  for (unsigned i = 0; i < module->count; ++i) {
    const Elf64_Phdr *segment = &module->segments[i];
    if (!may_hold_tables(module, segment))
      continue;
    uintptr_t start = module->base + segment->p_vaddr,
              end = start + segment->p_memsz;
    for (uintptr_t at = __builtin_align_up(start, _Alignof(struct record));
         at + sizeof(struct record) <= end; at += _Alignof(struct record)) {
      uintptr_t last = at + sizeof(Elf64_Sym) - 1;
      if ((segment->p_flags & PF_X) &&
          last % KEY_PAGE_SIZE < _Alignof(struct record) &&
          !is_readable(last & -KEY_PAGE_SIZE)) {
        at = (last & -KEY_PAGE_SIZE) + KEY_PAGE_SIZE - _Alignof(struct record);
        continue;
      }
      if (at % _Alignof(Elf64_Sym) == 0 && last < end &&
          is_symbol_of((const Elf64_Sym *)at, address - module->base))
        return true;
      hardened |= is_record_of((const struct record *)at, address);
    }
  }
  return !hardened && starts_frame(module, address);
}
