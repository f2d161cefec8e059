// Makes the RELRO of a static program read-only, before its constructors. In
// musl only the loader does that, so the GOT, the vtables and the tables of
// destructors would stay writable.

#include <elf.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

// A static link asks for it (abi/musl/names.h).
__attribute__((visibility("hidden"))) void __hauberk_protect_relro(void);

static _Noreturn void refuse(void) {
  enum { CANNOT_START = 127 };
  static const char text[] = "hauberk: the program's RELRO cannot be made "
                             "read-only; allow mprotect in the sandbox\n";
  (void)!write(STDERR_FILENO, text, sizeof text - 1);
  _exit(CANNOT_START);
}

void __hauberk_protect_relro(void) {
  extern const char __ehdr_start[] __attribute__((weak, visibility("hidden")));
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)__ehdr_start;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
  size_t count = getauxval(AT_PHNUM), page = getauxval(AT_PAGESZ);
  // Only a static PIE has been moved.
  uintptr_t base = header && header->e_type == ET_DYN ? (uintptr_t)header : 0;
  for (size_t i = 0; i < count; ++i)
    if (base && segments[i].p_type == PT_LOAD && !segments[i].p_offset)
      base = (uintptr_t)header - segments[i].p_vaddr;
  for (size_t i = 0; i < count; ++i) {
    uintptr_t start = base + segments[i].p_vaddr;
    uintptr_t end = __builtin_align_down(start + segments[i].p_memsz, page);
    start = __builtin_align_down(start, page);
    if (segments[i].p_type == PT_GNU_RELRO && start < end &&
        mprotect((void *)start, end - start, PROT_READ) != 0)
      refuse();
  }
}

__attribute__((section(".init_array.00000"), used)) static void (*const start)(
    void) = __hauberk_protect_relro;
