// Without a protection key, a load can read whatever can be run. So the key
// goes into a page of its own at a random address, which only the base register
// holds. An intruder who reads memory finds no pointer to it, and a
// wrong guess at its address faults.
//
// Each routine first makes sure that the base is ours. It is not in a thread
// that is older than the key, nor in one whose base the program has set. Such a
// thread still needs the same key, so there is a *spare* copy, which no load
// can read. An old thread learns the hidden page's address from it. For a
// program that uses the base itself, it is made readable for good.

#include "hidden_key.h"

#include "draw.h"
#include "initial_stack.h"
#include "libc_process.h"
#include "pointers/store.h"
#include "system.h"
#include "violation.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { PAGE = KEY_PAGE_SIZE };

// Shared memory, of which only the first page is readable. A longer duplicate
// of that page's mapping shows the second too. This takes only calls that
// malloc makes, and leaves the spare closed at its known address.
struct spare {
  uint8_t blank[PAGE];
  uint8_t secret[SECRET_SIZE];
  // Of the hidden page. 0 if no thread is older than the key.
  uintptr_t address;
};

_Atomic bool __hauberk_spare_is_open;

// Null if the kernel refuses.
static const volatile struct spare *
view_of(const volatile struct spare *spare) {
  long view = SYSCALL(SYS_mremap, spare, 0, SPARE_SIZE, MREMAP_MAYMOVE);
  return view < 0 ? NULL : (const volatile struct spare *)view;
}

// The kernel's AT_HWCAP2, or 0 if it cannot be had.
static uint64_t capabilities(bool may_call_libc) {
  for (const Elf64_auxv_t *entry = initial_auxiliary_vector();
       entry && entry->a_type != AT_NULL; ++entry)
    if (entry->a_type == AT_HWCAP2)
      return entry->a_un.a_val;
  uint64_t known;
  if (ask_libc_for_capabilities(may_call_libc, &known))
    return known;
  long file =
      SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/auxv", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return 0;
  Elf64_auxv_t entry = {0};
  while (entry.a_type != AT_HWCAP2 &&
         SYSCALL(SYS_read, file, &entry, sizeof entry) == sizeof entry)
    ;
  SYSCALL(SYS_close, file);
  return entry.a_type == AT_HWCAP2 ? entry.a_un.a_val : 0;
}

// The kernel takes an address as a hint, and chooses another if it is in use.
static bool map_at_random(volatile uintptr_t *address) {
  enum { TRIES = 64 };
  for (int i = 0; i < TRIES; ++i) {
    __hauberk_draw(address, sizeof *address);
    *address =
        FIRST_HIDING_PLACE + *address % (1UL << HIDING_PLACE_BITS) * PAGE;
    long page = SYSCALL(SYS_mmap, *address, PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page < 0 || (uintptr_t)page == *address)
      return page >= 0;
    SYSCALL(SYS_munmap, page, PAGE);
  }
  return false;
}

// This and what it calls are all the C that handles the address.
__attribute__((noinline, zero_call_used_regs("all-gpr"))) static bool
place_key(volatile struct spare *spare) {
  if (!map_at_random(&spare->address))
    return false;
  volatile uint8_t *page = (volatile uint8_t *)spare->address;
  __hauberk_draw_key(page, __hauberk_template_secret, SECRET_SIZE);
  for (size_t i = 1; i <= SECRET_SIZE - LAST_ROUND_KEY_AT; ++i)
    page[SECRET_SIZE - i] ^= __hauberk_round_keys[ROUND_KEYS_SIZE - i];
  for (size_t i = 0; i < SECRET_SIZE; ++i)
    spare->secret[i] = page[i];
  __hauberk_freeze((const void *)page);
  SYSCALL(SYS_madvise, page, PAGE, MADV_DONTDUMP);
  __hauberk_cpu_set_base(&spare->address);
  return true;
}

// Of what the last call has left there.
__attribute__((noinline)) static void wipe_stack(void) {
  enum { DEEPER_THAN_PLACE_KEY = 1024 };
  volatile char below[DEEPER_THAN_PLACE_KEY];
  wipe(below, sizeof below);
}

bool __hauberk_hide_key(uintptr_t anchor, bool may_call_libc) {
  if (is_valgrind() || !__hauberk_cpu_has_base(capabilities(may_call_libc)) ||
      !__hauberk_cpu_base_is_free())
    return false;
  volatile struct spare *spare = (volatile struct spare *)(anchor - SPARE_SIZE);
  if (SYSCALL(SYS_mmap, spare, SPARE_SIZE, PROT_READ | PROT_WRITE,
              MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) < 0)
    return false;
  // Emulators cannot duplicate a mapping.
  const volatile struct spare *view = view_of(spare);
  if (!view)
    return false;
  SYSCALL(SYS_munmap, view, SPARE_SIZE);
  bool is_placed = place_key(spare);
  wipe_stack();
  if (!is_placed)
    return false;
  // Then a base of 0 is the program's own choice, and must stay.
  if (has_had_no_threads(may_call_libc))
    spare->address = 0;
  SYSCALL(SYS_madvise, spare, SPARE_SIZE, MADV_DONTDUMP);
  __hauberk_freeze((const void *)spare->blank);
  return SYSCALL(SYS_mprotect, spare->secret, PAGE, PROT_NONE) == 0;
}

static bool open_spare(const volatile struct spare *spare,
                       const volatile struct spare *view) {
  if (view && SYSCALL(SYS_mremap, view->secret, PAGE, PAGE,
                      MREMAP_MAYMOVE | MREMAP_FIXED, spare->secret) >= 0) {
    SYSCALL(SYS_munmap, view->blank, PAGE);
    return true;
  }
  if (view)
    SYSCALL(SYS_munmap, view, SPARE_SIZE);
  // A process may have used up its mappings, or its address space.
  return SYSCALL(SYS_mprotect, spare->secret, PAGE, PROT_READ) == 0;
}

void __hauberk_regain_key(void) {
  const volatile struct spare *spare =
      (const volatile struct spare *)((uintptr_t)the_store() - STORE_OFFSET -
                                      SPARE_SIZE);
  const volatile struct spare *view = view_of(spare);
  if (view && __hauberk_cpu_base_is_free() &&
      __hauberk_cpu_set_base(&view->address)) {
    SYSCALL(SYS_munmap, view, SPARE_SIZE);
  } else if (open_spare(spare, view)) {
    __hauberk_spare_is_open = true;
  } else {
    // The report would need the key to check this seal.
    the_store()->sandbox_seal = 0;
    __hauberk_give_up("a thread cannot reach the key; allow mremap in the "
                      "sandbox");
  }
}
