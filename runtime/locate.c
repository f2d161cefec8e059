// Names a place in the code, for a report.
//
// The kernel and the file on disk are asked first, since the loader's own lists
// are in writable memory, and it has no names for most functions.

#include "message.h"

#include "maps.h"
#include "sandbox.h"
#include "system.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_NAME = 400 };

struct file {
  const char *bytes;
  uint64_t size;
};

static struct file map_file(const char *path) {
  struct file none = {NULL, 0};
  long file = SYSCALL(SYS_openat, AT_FDCWD, path,
                      O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0)
    return none;
  long size = SYSCALL(SYS_lseek, file, 0, SEEK_END);
  long bytes = SYSCALL(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, file, 0);
  SYSCALL(SYS_close, file);
  return bytes < 0 ? none : (struct file){(const char *)bytes, size};
}

// Null unless the whole range is in the file.
static const void *part(struct file file, uint64_t offset, uint64_t size) {
  return file.bytes && offset <= file.size && size <= file.size - offset
             ? file.bytes + offset
             : NULL;
}

static bool link_address(struct file file, const Elf64_Ehdr *header,
                         uint64_t offset, uint64_t *address) {
  const Elf64_Phdr *segments =
      part(file, header->e_phoff, header->e_phnum * sizeof *segments);
  for (unsigned i = 0; segments && i < header->e_phnum; ++i) {
    uint64_t inside = offset - segments[i].p_offset;
    if (segments[i].p_type == PT_LOAD && inside < segments[i].p_filesz) {
      *address = segments[i].p_vaddr + inside;
      return true;
    }
  }
  return false;
}

static bool add_name_from(struct message *message, struct file file,
                          const Elf64_Shdr *table, const Elf64_Shdr *strings,
                          uint64_t address) {
  const Elf64_Sym *symbols = part(file, table->sh_offset, table->sh_size);
  const char *names = part(file, strings->sh_offset, strings->sh_size);
  if (!symbols || !names)
    return false;
  for (uint64_t i = 0; i < table->sh_size / sizeof *symbols; ++i) {
    const Elf64_Sym *symbol = &symbols[i];
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        address - symbol->st_value >= symbol->st_size ||
        symbol->st_name >= strings->sh_size)
      continue;
    uint64_t left = strings->sh_size - symbol->st_name;
    __hauberk_message_add(message, "in ");
    __hauberk_message_add_up_to(message, names + symbol->st_name,
                                left < LONGEST_NAME ? left : LONGEST_NAME);
    __hauberk_message_add(message, " ");
    return true;
  }
  return false;
}

static void add_name(struct message *message, struct file file,
                     const Elf64_Ehdr *header, uint64_t address) {
  const Elf64_Shdr *sections =
      part(file, header->e_shoff, header->e_shnum * sizeof *sections);
  for (unsigned i = 0; sections && i < header->e_shnum; ++i) {
    const Elf64_Shdr *table = &sections[i];
    if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
        table->sh_link < header->e_shnum &&
        add_name_from(message, file, table, &sections[table->sh_link], address))
      return;
  }
}

static bool contains(const struct mapping *mapping, uintptr_t address) {
  return mapping->start <= address && address < mapping->end;
}

void __hauberk_message_add_place(struct message *message, uintptr_t address) {
  struct mapping mapping;
  if (__hauberk_is_sandboxed() ||
      !__hauberk_find_mapping(contains, address, &mapping)) {
    if (__hauberk_message_add_module(message, address))
      return;
    __hauberk_message_add(message, "at 0x");
    __hauberk_message_add_number(message, address, 16);
    return;
  }
  uint64_t place = address - mapping.start + mapping.file_offset;
  struct file file = map_file(mapping.path);
  const Elf64_Ehdr *header = part(file, 0, sizeof *header);
  bool linked = header && link_address(file, header, place, &place);
  if (linked)
    add_name(message, file, header, place);
  if (file.bytes)
    SYSCALL(SYS_munmap, file.bytes, file.size);
  __hauberk_message_add(message, "at ");
  __hauberk_message_add(message, mapping.path);
  __hauberk_message_add(message, linked ? "+0x" : ", file offset 0x");
  __hauberk_message_add_number(message, place, 16);
}
