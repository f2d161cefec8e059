// Names of musl that both the runtime and the tools know.
#ifndef HAUBERK_ABI_MUSL_NAMES_H
#define HAUBERK_ABI_MUSL_NAMES_H

// How the C library calls itself, where it has a name at all.
#define LIBC_NAME_PREFIX "libc."

// A function that every musl has, and glibc lacks.
#define LIBC_OWN_FUNCTION "__freadptr"

// Only musl's own realloc brings this into a static link.
#define LIBC_OWN_REALLOC "__libc_realloc"

// The runtime refers to these weakly, which takes no member from an archive. So
// a static link asks for them.
// clang-format off
#define WANTED_BY_KEY(X) X(dl_iterate_phdr) X(pthread_self)
#define WANTED_BY_JITTER(X) X(pthread_atfork) X(aligned_alloc) X(memalign) X(posix_memalign)
#define WANTED_BY_HEAP(X) X(malloc) X(free) X(malloc_usable_size)
// musl leaves the RELRO of a static program writable, so it gets this annex.
#define WANTED_BY_ALL(X) X(__hauberk_protect_relro)

// The functions that each guard stands in front of (docs/guards.md).
#define GUARDED_BY_START(X) X(prctl)
#define GUARDED_BY_SIGNALS(X)                                                  \
  X(sigaction) X(signal) X(bsd_signal) X(__sysv_signal) X(sigset)              \
  X(pthread_create) X(thrd_create)
#define GUARDED_BY_SIGNAL_STACKS(X) X(sigaltstack)
#define GUARDED_BY_LONGJMP(X)                                                  \
  X(setjmp) X(_setjmp) X(sigsetjmp) X(__sigsetjmp) X(longjmp) X(_longjmp)      \
  X(siglongjmp)
#define GUARDED_BY_SETCONTEXT(X)
#define GUARDED_BY_CLEANUP(X) X(_pthread_cleanup_push) X(_pthread_cleanup_pop)
// clang-format on

// By these the guard of signals learns of libc's own handlers. It wraps the
// first in a static program, and a hardened libc.so calls the second.
#define LIBC_OWN_SIGACTION "__libc_sigaction"
#define BROADCAST_HOOK "__hauberk_adopt_broadcast"

#endif
