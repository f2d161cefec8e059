// Names of musl that both the runtime and the tools know.
#ifndef HAUBERK_ABI_MUSL_NAMES_H
#define HAUBERK_ABI_MUSL_NAMES_H

// How the C library calls itself, where it has a name at all.
#define LIBC_NAME_PREFIX "libc."

// A function that every musl has, and glibc lacks.
#define LIBC_OWN_FUNCTION "__freadptr"

// The runtime refers to these weakly, which takes no member from an archive. So
// a static link asks for them.
// clang-format off
#define WANTED_BY_KEY(X) X(dl_iterate_phdr) X(pthread_self)
#define WANTED_BY_JITTER(X) X(pthread_atfork)
#define WANTED_BY_ZERO(X) X(malloc_usable_size)
// clang-format on

// The functions that each guard stands in front of (docs/guards.md).
// clang-format off
#define GUARDED_BY_START(X) X(prctl)
#define GUARDED_BY_SIGNALS(X) X(sigaction)
#define GUARDED_BY_SIGNAL_STACKS(X) X(sigaltstack)
#define GUARDED_BY_LONGJMP(X) X(setjmp)
#define GUARDED_BY_SETCONTEXT(X)
#define GUARDED_BY_CLEANUP(X)
// clang-format on

#endif
