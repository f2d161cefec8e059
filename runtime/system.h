// System calls and the little of a C library that the runtime needs. It cannot
// use libc: that may not be relocated yet, may be corrupt, or may be absent.
#ifndef HAUBERK_SYSTEM_H
#define HAUBERK_SYSTEM_H

#include "abi/lent_sites.h"
#include "cpu.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define INLINED static inline __attribute__((always_inline))

#define OR_IS_ASKED(name) || asked == SYS_##name
#define SYSCALL6(number, a, b, c, d, e, f, ...)                                \
  ({                                                                           \
    {                                                                          \
      enum { asked = number };                                                 \
      _Static_assert(0 EACH_RUNTIME_CALL(OR_IS_ASKED),                         \
                     "add the call to abi/lent_sites.h");                      \
    }                                                                          \
    __hauberk_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d),      \
                      (long)(e), (long)(f));                                   \
  })
#define SYSCALL(...) SYSCALL6(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

// The kernel's sigset_t, which is smaller than libc's.
typedef uint64_t signal_set;

static inline signal_set set_of_signal(int number) {
  return (signal_set)1 << (number - 1);
}

static inline signal_set kernels_set(const sigset_t *set) {
  return *(const signal_set *)set;
}

// The kernel's struct sigaction.
struct kernel_action {
  void (*handler)(int);
  unsigned long flags;
  void (*restorer)(void);
  signal_set mask;
};

static inline signal_set set_blocked_signals(signal_set blocked) {
  signal_set before = 0;
  SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, &before, sizeof blocked);
  return before;
}

static inline signal_set block_all_signals(void) {
  return set_blocked_signals(~(signal_set)0);
}

// The kernel reads the set before it rejects the operation, so this tries to
// read eight bytes and changes nothing.
static inline bool is_readable(uintptr_t address) {
  enum { NO_SUCH_OPERATION = -1 };
  return SYSCALL(SYS_rt_sigprocmask, NO_SUCH_OPERATION, address, 0,
                 sizeof(signal_set)) != -EFAULT;
}

// Tries to write eight bytes of no meaning there.
static inline bool overwrites(uintptr_t address) {
  return !SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, 0, address,
                  sizeof(signal_set));
}

// mprotect refuses an address inside a page, even if it is to change no bytes.
static inline size_t find_page_size(void) {
  size_t size = SMALLEST_PAGE_SIZE;
  while (size < KEY_PAGE_SIZE &&
         SYSCALL(SYS_mprotect, size, 0, PROT_READ) == -EINVAL)
    size *= 2;
  return size;
}

// An address without the bits that the processor ignores.
static inline uintptr_t untagged(uintptr_t address) {
  return address & UINTPTR_MAX >> (64 - SIGNIFICANT_BITS);
}

// For a large variable. It follows the small ones, which then share a page that
// the loader has touched already.
#define RARELY_TOUCHED __attribute__((section(".bss.rarely_touched")))

// The compiler cannot leave this out.
static inline void wipe(volatile void *start, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((volatile char *)start)[i] = 0;
}

static inline bool is_valgrind(void) {
  enum { RUNNING_ON_VALGRIND = 0x1001 };
  return ask_valgrind(RUNNING_ON_VALGRIND, 0, 0);
}

// What follows the last slash, or else all of it.
static inline const char *file_name_of(const char *path) {
  for (const char *at = path; *at; ++at)
    path = *at == '/' ? at + 1 : path;
  return path;
}

static inline bool starts_with(const char *text, const char *start) {
  for (; *start; ++text, ++start)
    if (*text != *start)
      return false;
  return true;
}

static inline bool same_text(const char *a, const char *b) {
  for (; *a == *b; ++a, ++b)
    if (!*a)
      return true;
  return false;
}

#endif
