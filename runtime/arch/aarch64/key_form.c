// With `pacga` the key is in registers that only the kernel can reach, and the
// page holds no secret. Otherwise the key is in the immediates of routines that
// use AES, and is mapped PROT_EXEC alone. Linux keeps loads from such a page if
// the processor has EPAN. No register could hide a pointer to a key: a signal's
// frame shows all that a program can write, but for the thread pointer.

#include "key_page.h"

#include "id_registers.h"
#include "message.h"
#include "system.h"

#pragma GCC visibility push(hidden)
extern const uint8_t __hauberk_template_pacga[TEMPLATE_SIZE];
extern const uint8_t __hauberk_template_aes[TEMPLATE_SIZE];
#pragma GCC visibility pop

static struct form pacga_form(void) {
  return (struct form){.name = KEY_PAGE_NAME PACGA_SUFFIX,
                       .template = __hauberk_template_pacga,
                       .is_readable = true};
}

// Emulators cannot. Nor do they keep loads from code, whatever they tell
// is_readable().
static bool can_duplicate_mappings(void) {
  long shared = SYSCALL(SYS_mmap, 0, KEY_PAGE_SIZE, PROT_READ,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared < 0)
    return true;
  long twin = SYSCALL(SYS_mremap, shared, 0, KEY_PAGE_SIZE, MREMAP_MAYMOVE);
  SYSCALL(SYS_munmap, shared, KEY_PAGE_SIZE);
  if (twin >= 0)
    SYSCALL(SYS_munmap, twin, KEY_PAGE_SIZE);
  return twin >= 0;
}

static struct form aes_form(void) {
  if (!has_aes())
    __hauberk_refuse(
        "this processor has neither pointer authentication nor AES "
        "instructions; enable one of them in the virtual machine, or build "
        "with -fno-hauberk=returns,pointers,jitter",
        0);
  return (struct form){.name = KEY_PAGE_NAME,
                       .template = __hauberk_template_aes,
                       .has_key = true,
                       .is_readable = !can_duplicate_mappings()};
}

void __hauberk_cpu_make_anchor(uintptr_t anchor, bool may_call_libc) {
  (void)may_call_libc;
  __hauberk_map_form(has_pacga() ? pacga_form() : aes_form(), anchor,
                     (void *)anchor);
}

// A copy, which costs a call nothing.
uintptr_t __hauberk_cpu_make_stand_in(uintptr_t anchor) {
  if (__hauberk_key_is_execute_only(anchor))
    __hauberk_refuse("the key's page cannot be mapped again; allow mremap in "
                     "the sandbox",
                     0);
  struct form copy = {.name = KEY_PAGE_NAME,
                      .template = (const uint8_t *)anchor,
                      .is_readable = true};
  return __hauberk_map_form(has_pacga() ? pacga_form() : copy, anchor, NULL);
}

void __hauberk_refuse_readable_key(uintptr_t anchor) {
  if (!has_pacga() && !__hauberk_key_is_execute_only(anchor))
    __hauberk_refuse("the key would not be execute-only, as this processor has "
                     "neither pointer authentication nor EPAN; see `hauberk "
                     "doctor`, or build without -fhauberk-require-execute-only",
                     0);
}
