// The memory of the protected signal stacks.
//
// A sandbox may kill a process that asks for a protection key, or applies one.
// So start-up maps one page of each kind that a stack needs, the *seeds*, and a
// stack is grown from duplicates of those by mremap, which keeps the key.
// Nor does such a duplicate count against the limit of mlockall(MCL_FUTURE).

#include "guards/signals.h"

#include "arch_keys.h"
#include "system.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

// Duplicating a page unlocks the whole mapping that it lies in. So the open
// seed has a neighbour on each side with which the kernel cannot merge it.
enum {
  OPEN_SEED = KEY_PAGE_SIZE,
  PROTECTED_SEED = 2 * KEY_PAGE_SIZE,
  SEEDS_SIZE = 3 * KEY_PAGE_SIZE,
};

// Reads the number at `*text`, and passes the character after it.
static int next_number(const char **text) {
  enum { DECIMAL = 10 };
  int number = 0;
  for (char c; (c = *(*text)++) >= '0' && c <= '9';)
    number = number * DECIMAL + c - '0';
  return number;
}

// An older kernel cannot write a frame under a protection key.
static bool kernel_can(void) {
  struct utsname names = {0};
  SYSCALL(SYS_uname, &names);
  const char *release = names.release;
  int major = next_number(&release);
  return major > HIDDEN_FRAMES_MAJOR ||
         (major == HIDDEN_FRAMES_MAJOR &&
          next_number(&release) >= HIDDEN_FRAMES_MINOR);
}

// systemd's @system-service is among the filters that forbid protection keys.
static bool is_filtered(void) {
  long mode = SYSCALL(SYS_prctl, PR_GET_SECCOMP);
  return mode != 0 && mode != -EINVAL;
}

static long map_inaccessible(uintptr_t place, size_t size) {
  return SYSCALL(SYS_mmap, place, size, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

// The processor can read what it can write. Without PROT_READ, a program that
// scans all that /proc/self/maps calls readable passes the protected parts by.
static bool prepare_seeds(long seeds, long key) {
  return SYSCALL(SYS_mprotect, seeds + OPEN_SEED, KEY_PAGE_SIZE,
                 PROT_READ | PROT_WRITE) == 0 &&
         SYSCALL(SYS_pkey_mprotect, seeds + PROTECTED_SEED, KEY_PAGE_SIZE,
                 PROT_WRITE, key) == 0;
}

void __hauberk_start_signal_stacks(struct guard_state *state) {
  if (!state->page_key_bits || state->misses_signals || is_filtered() ||
      !kernel_can())
    return;
  long key = SYSCALL(SYS_pkey_alloc, 0, PKEY_DISABLE_ACCESS);
  long seeds = key < 0 ? key : map_inaccessible(0, SEEDS_SIZE);
  if (seeds < 0 || !prepare_seeds(seeds, key) ||
      pthread_key_create(&state->stack_of_thread,
                         __hauberk_leave_signal_stack) != 0)
    return;
  state->stack_seeds = seeds;
  state->stack_key_bits = bits_of_key(key);
  __hauberk_set_waiver(WAIVER_NO_THREADS, true);
}

// New memory that is like a seed, at `place` unless that is 0.
static long grow(size_t seed, size_t size, uintptr_t place) {
  long page =
      SYSCALL(SYS_mremap, __hauberk_guards.stack_seeds + seed, KEY_PAGE_SIZE,
              KEY_PAGE_SIZE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP);
  if (page < 0)
    return page;
  long grown = SYSCALL(SYS_mremap, page, KEY_PAGE_SIZE, size,
                       MREMAP_MAYMOVE | (place ? MREMAP_FIXED : 0), place);
  if (grown < 0)
    SYSCALL(SYS_munmap, page, KEY_PAGE_SIZE);
  return grown;
}

void *__hauberk_map_signal_stack(void) {
  long stack = grow(OPEN_SEED, MAPPED_STACK_SIZE, 0);
  if (stack < 0)
    return NULL;
  // The lowest page stops a handler that overflows the open part.
  if (grow(PROTECTED_SEED, MAPPED_STACK_SIZE - OPEN_STACK_SIZE,
           stack + OPEN_STACK_SIZE) >= 0 &&
      map_inaccessible(stack, KEY_PAGE_SIZE) >= 0)
    return (void *)stack;
  __hauberk_unmap_signal_stack((void *)stack);
  return NULL;
}

void __hauberk_unmap_signal_stack(void *stack) {
  SYSCALL(SYS_munmap, stack, MAPPED_STACK_SIZE);
}
