// The routines of the key page depend on the processor, and may have the key in
// their immediates. They are then mapped PROT_EXEC alone. The processor's
// key_form.c chooses among its forms.
//
// The code is written through one mapping of a memfd and run through another,
// as PR_SET_MDWE demands. The mapping is shared, so mremap can duplicate it for
// each further module without anyone reading the key.

#include "key_page.h"

#include "draw.h"
#include "message.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

// What is mapped at the anchor.
struct pages {
  uint8_t code[KEY_PAGE_SIZE];
  uint8_t round_keys[KEY_PAGE_SIZE];
};

// Pages that are still writable.
struct draft {
  volatile struct pages *pages;
  long file; // negative if there is none
};

static long checked(long result) {
  if (result < 0)
    __hauberk_refuse("the key's page cannot be mapped; allow memfd_create, "
                     "mremap and executable mappings in the sandbox",
                     result);
  return result;
}

static long create_file(const char *name) {
  // Growing a file past this limit would raise SIGXFSZ.
  struct rlimit limit = {0, 0};
  if (SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit) == 0 &&
      limit.rlim_cur < sizeof(struct pages))
    return -EFBIG;
  long file = SYSCALL(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file >= 0)
    checked(SYSCALL(SYS_ftruncate, file, sizeof(struct pages)));
  return file;
}

// `place` is null, or memory to replace.
static struct draft start_draft(const char *name, const uint8_t *template,
                                void *place) {
  long file = create_file(name);
  volatile struct pages *pages = (volatile struct pages *)checked(SYSCALL(
      SYS_mmap, place, sizeof *pages, PROT_READ | PROT_WRITE,
      MAP_SHARED | (place ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0),
      file, 0));
  for (size_t i = 0; i < TEMPLATE_SIZE; ++i)
    pages->code[i] = template[i];
  for (size_t i = 0; i < ROUND_KEYS_SIZE; ++i)
    pages->round_keys[i] = __hauberk_round_keys[i];
  return (struct draft){pages, file};
}

static void finish_draft(struct draft draft, bool is_readable) {
  // Valgrind must read code to run it.
  int access = PROT_EXEC | (is_readable || is_valgrind() ? PROT_READ : 0);
  publish_code(draft.pages->code, TEMPLATE_SIZE);
  if (draft.file < 0) {
    checked(SYSCALL(SYS_mprotect, draft.pages, KEY_PAGE_SIZE, access));
  } else {
    // Linux 5.1 and later: the mapping below can never become writable.
    SYSCALL(SYS_fcntl, draft.file, F_ADD_SEALS,
            F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    checked(SYSCALL(SYS_mmap, draft.pages, sizeof *draft.pages, access,
                    MAP_SHARED | MAP_FIXED, draft.file, 0));
    SYSCALL(SYS_close, draft.file);
  }
  checked(
      SYSCALL(SYS_mprotect, draft.pages->round_keys, KEY_PAGE_SIZE, PROT_READ));
  SYSCALL(SYS_madvise, draft.pages, KEY_PAGE_SIZE, MADV_DONTDUMP);
}

uintptr_t __hauberk_map_form(struct form form, uintptr_t anchor, void *place) {
  struct draft draft = start_draft(form.name, form.template, place);
  if (form.has_key)
    __hauberk_draw_key(draft.pages->code, form.template, TEMPLATE_SIZE);
  __hauberk_cpu_fill_in(draft.pages->code, form.template, TEMPLATE_SIZE,
                        PLACEHOLDER_ANCHOR, (const uint8_t *)&anchor);
  finish_draft(draft, form.is_readable);
  return (uintptr_t)draft.pages;
}

uintptr_t __hauberk_create_key_page(bool may_call_libc) {
  uintptr_t anchor =
      ROOM_BEFORE_ANCHOR +
      checked(
          SYSCALL(SYS_mmap, 0, ROOM_BEFORE_ANCHOR + STORE_OFFSET + STORE_SIZE,
                  PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  __hauberk_cpu_make_anchor(anchor, may_call_libc);
  return anchor;
}

// An `old_size` of 0 leaves the old mapping in place.
static long remap_into_module(uintptr_t page, size_t old_size) {
  return SYSCALL(SYS_mremap, page, old_size, KEY_PAGE_SIZE,
                 MREMAP_MAYMOVE | MREMAP_FIXED, __hauberk_key_page);
}

void __hauberk_attach_key_page(uintptr_t anchor) {
  if (remap_into_module(anchor, 0) >= 0)
    return;
  // Valgrind and emulators cannot duplicate a mapping.
  uintptr_t stand_in = __hauberk_cpu_make_stand_in(anchor);
  checked(remap_into_module(stand_in, KEY_PAGE_SIZE));
  SYSCALL(SYS_munmap, stand_in + KEY_PAGE_SIZE, KEY_PAGE_SIZE);
}

void __hauberk_protect_key_page(void) {
  // A sandbox may forbid this call, so it is made only where it does any good.
  if (!__hauberk_key_is_execute_only((uintptr_t)__hauberk_key_page) &&
      __hauberk_key_is_execute_only(__hauberk_cpu_anchor(__hauberk_key_page)))
    checked(
        SYSCALL(SYS_mprotect, __hauberk_key_page, KEY_PAGE_SIZE, PROT_EXEC));
}

bool __hauberk_key_is_execute_only(uintptr_t anchor) {
  // No key follows the routines.
  return !is_readable(anchor + TEMPLATE_SIZE);
}
