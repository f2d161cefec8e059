// Names of glibc that both the runtime and the tools know.
#ifndef HAUBERK_ABI_GLIBC_NAMES_H
#define HAUBERK_ABI_GLIBC_NAMES_H

// The libraries that glibc loads for its own use, by how their names start, and
// by what they export.
#define LIBC_NAME_SERVICE_PREFIX "libnss_"
#define LIBC_UNWINDER_PREFIX "libgcc_s."
#define LIBC_CONVERTER_SYMBOL "gconv"

// How the C library calls itself.
#define LIBC_NAME_PREFIX "libc.so."

// The members of a jmp_buf and of a ucontext_t in whose second word the guards
// keep the buffer's origin. That word has a tag, which a copy must carry.
#define LIBC_JUMP_RECORD "__jmp_buf_tag"
#define LIBC_JUMP_MEMBER "__saved_mask"
#define LIBC_CONTEXT_RECORD "mcontext_t"
#define LIBC_CONTEXT_MEMBER "__reserved1"
// On arm64 a context has this member instead, and the origin so far into it.
#define LIBC_RECORDS_MEMBER "__reserved"
#define LIBC_RECORDS_ORIGIN 4072

// By these the runtime finds the sites that libc lends it (abi/lent_sites.h).
// Every glibc has them, and no program has a reason to use or define them.
#define LIBC_LENT_FIRST_SIGN "__argz_count"
#define LIBC_LENT_SECOND_SIGN "__argz_stringify"

// What an assertion of libstdc++ calls when it fails.
#define GNU_CXX_ASSERTION "_ZSt21__glibcxx_assert_failPKciS0_S0_"

// FORTIFY calls __NAME_chk in the place of NAME.
#define FORTIFIED_SUFFIX "_chk"

// The functions that each guard stands in front of (docs/guards.md).
// clang-format off
#define GUARDED_BY_START(X) X(prctl)
#define GUARDED_BY_SIGNALS(X)                                                  \
  X(sigaction) X(signal) X(bsd_signal) X(ssignal) X(sysv_signal)               \
  X(__sysv_signal) X(sigset) X(profil) X(sprofil) X(pthread_create)            \
  X(thrd_create) X(pthread_cancel) X(setuid) X(seteuid) X(setreuid)            \
  X(setresuid) X(setgid) X(setegid) X(setregid) X(setresgid) X(setgroups)
#define GUARDED_BY_SIGNAL_STACKS(X) X(sigaltstack)
#define GUARDED_BY_LONGJMP(X)                                                  \
  X(setjmp) X(_setjmp) X(__sigsetjmp) X(longjmp) X(_longjmp) X(siglongjmp)     \
  X(__longjmp_chk)
#define GUARDED_BY_SETCONTEXT(X)                                               \
  X(getcontext) X(swapcontext) X(makecontext) X(setcontext)
#define GUARDED_BY_CLEANUP(X)                                                  \
  X(__pthread_register_cancel) X(__pthread_register_cancel_defer)              \
  X(__pthread_unregister_cancel) X(__pthread_unregister_cancel_restore)        \
  X(__pthread_unwind_next)
// clang-format on

#endif
