// Takes over the handlers that glibc installs for its threads and its
// profilers, without calling sigaction by its name.

#include "guards/signals.h"

#include "violation.h"

#include <grp.h>
#include <pthread.h>
#include <string.h>
#include <sys/profil.h>
#include <unistd.h>

// The signals that glibc keeps for itself. Its sigaction refuses them, so the
// guard takes their handlers over from the kernel. glibc installs the first in
// a process's first pthread_cancel, and the second with its first thread. It
// sends the second for setuid and its kin.
#define GLIBC_SIGCANCEL 32
#define GLIBC_SIGSETXID 33

static void adopt_once(int number, enum waiver done) {
  if (!__hauberk_has_waiver(done) && __hauberk_adopt_handler(number))
    __hauberk_set_waiver(done, true);
}

void __hauberk_adopt_for_threads(void) {
  __hauberk_start_guards();
  if (!is_single_threaded())
    adopt_once(GLIBC_SIGSETXID, WAIVER_HAS_SETXID);
}

// The first pthread_cancel may also send the signal, before the guard can take
// the handler over. So the guard first cancels a copy of the caller's own
// descriptor, with cancellation disabled, which changes only the copy. A
// pthread_t is the address of a descriptor, and glibc exports its size for
// debuggers. The alternative is a thread to sacrifice, which a sandbox may
// forbid.
static void cancel_copy_of_self(void) {
  enum { ALIGNMENT_BITS = 64 * 8 };
  if (!__hauberk_guards.thread_size)
    __hauberk_give_up(
        "pthread_cancel cannot be guarded, as this C library has "
        "no " LIBC_THREAD_SIZE_SYMBOL
        "; link with a newer Hauberk, or with -fno-hauberk-guard=signals");
  size_t size = *__hauberk_guards.thread_size;
  void *copy = __builtin_alloca_with_align(size, ALIGNMENT_BITS);
  __builtin_memcpy(copy, (const void *)pthread_self(), size);
  NEXT(pthread_cancel)((pthread_t)copy);
  // A descriptor holds the canary.
  explicit_bzero(copy, size);
}

DECLARE_GUARD(pthread_cancel);
int guard_pthread_cancel(pthread_t thread) {
  __hauberk_start_guards();
  if (__hauberk_guards.takes_signals && thread != pthread_self() &&
      !__hauberk_has_waiver(WAIVER_HAS_CANCEL)) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    cancel_copy_of_self();
    adopt_once(GLIBC_SIGCANCEL, WAIVER_HAS_CANCEL);
    pthread_setcancelstate(state, NULL);
  }
  return NEXT(pthread_cancel)(thread);
}

// libc signals each thread for these, and may have made the threads by itself.
#define GUARD_IDS(name, parameters, ...)                                       \
  DECLARE_GUARD(name);                                                         \
  int guard_##name parameters {                                                \
    __hauberk_adopt_for_threads();                                             \
    return NEXT(name)(__VA_ARGS__);                                            \
  }

GUARD_IDS(setuid, (uid_t a), a)
GUARD_IDS(seteuid, (uid_t a), a)
GUARD_IDS(setreuid, (uid_t a, uid_t b), a, b)
GUARD_IDS(setresuid, (uid_t a, uid_t b, uid_t c), a, b, c)
GUARD_IDS(setgid, (gid_t a), a)
GUARD_IDS(setegid, (gid_t a), a)
GUARD_IDS(setregid, (gid_t a, gid_t b), a, b)
GUARD_IDS(setresgid, (gid_t a, gid_t b, gid_t c), a, b, c)
GUARD_IDS(setgroups, (size_t count, const gid_t *groups), count, groups)

// libc's profilers have a handler of their own. With LD_PROFILE one has started
// before any code of the program.
static void adopt_profiler(void) { __hauberk_adopt_handler(SIGPROF); }
__attribute__((section(".preinit_array"),
               used)) static void (*const start)(void) = adopt_profiler;

// Only a program that is linked with -pg has this, which starts one later.
__attribute__((weak)) void __gmon_start__(void);
__attribute__((constructor(101))) static void adopt_gprof(void) {
  if (__gmon_start__)
    adopt_profiler();
}

DECLARE_GUARD(profil);
int guard_profil(unsigned short *counts, size_t size, size_t offset,
                 unsigned scale) {
  __hauberk_start_guards();
  int result = NEXT(profil)(counts, size, offset, scale);
  adopt_profiler();
  return result;
}

DECLARE_GUARD(sprofil);
int guard_sprofil(struct prof *regions, int count, struct timeval *period,
                  unsigned flags) {
  __hauberk_start_guards();
  int result = NEXT(sprofil)(regions, count, period, flags);
  adopt_profiler();
  return result;
}
