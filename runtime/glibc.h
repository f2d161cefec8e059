// All that Hauberk takes for granted about glibc beyond its documented
// interface, and why nothing else serves. `make test-glibc` tries it on each of
// Debian's releases. Assembly includes this file too.
#ifndef HAUBERK_GLIBC_H
#define HAUBERK_GLIBC_H

// The words of a jmp_buf on x86-64. No function reads them out. The frame
// pointer, the stack pointer and the program counter are XORed with a secret,
// and then rotated left. Where glibc keeps that secret is not assumed: each
// longjmp has setjmp fill a buffer with known values, which gives the secret
// and confirms all of these numbers (guards/x86_64/setjmp.S).
#define GLIBC_JUMP_RBX 0
#define GLIBC_JUMP_RBP 1
#define GLIBC_JUMP_R12 2
#define GLIBC_JUMP_R13 3
#define GLIBC_JUMP_R14 4
#define GLIBC_JUMP_R15 5
#define GLIBC_JUMP_RSP 6
#define GLIBC_JUMP_PC 7
#define GLIBC_JUMP_ROTATION 17

// The offset of a word that glibc leaves alone, in a jmp_buf and in the shorter
// buffer of pthread_cleanup_push. The seal lies there, since programs copy
// their buffers. If glibc overwrote it, each jump would be refused.
#define GLIBC_JUMP_SPARE 96

// The same for a ucontext_t: the offset of `uc_mcontext.__reserved1`, whose
// first two words hold seals.
#define GLIBC_CONTEXT_SPARE 232

// The signals that glibc keeps for itself. Its sigaction refuses them, so the
// guard takes their handlers over from the kernel. glibc installs the first in
// a process's first pthread_cancel, and the second with its first thread. It
// sends the second for setuid and its kin.
#define GLIBC_SIGCANCEL 32
#define GLIBC_SIGSETXID 33

// That first pthread_cancel may also send the signal, before the guard can take
// the handler over. So the guard first cancels a copy of the caller's own
// descriptor, with cancellation disabled, which changes only the copy. A
// pthread_t is the address of a descriptor, and this uint32_t, which glibc
// exports for debuggers, is its size. The alternative is a thread to sacrifice,
// which a sandbox may forbid.
#define GLIBC_THREAD_SIZE_SYMBOL "_thread_db_sizeof_pthread"

// glibc installs the handlers of `signal` and its kin, `profil`, `sprofil` and
// `-pg` without calling sigaction by its name, so each has a guard of its own
// (guards/handlers.c). `system` puts back the actions that the kernel gave it.

// `__longjmp_chk` asks the kernel whether it runs on an alternate stack. On one
// that the kernel does not know of, the guard calls siglongjmp instead.

// In a `struct link_map`, the address of the program headers is followed by the
// entry point and then by their number. _dl_find_object gives nothing else that
// leads to them once patchelf has moved them. Start-up finds their place within
// this many bytes, or else falls back on dl_iterate_phdr (module.c).
#define GLIBC_LINK_MAP_BYTES 1024

// The loader lists the modules that a program starts with before any that
// dlopen adds, and never unloads them (module.c).

// The functions of `.preinit_array` get the arguments of main. Nothing else
// leads to the environment at that time (guards/start.c).

// A `struct obstack` starts with four words, of which the last two bound the
// growing object. Its macros compile that into programs (pointers/resize.c).

// The word before a block of malloc's has this bit if the block is a mapping of
// its own. Its pages then come fresh from the kernel, and `zero` neither reads
// nor writes them. calloc is no substitute: it writes to any other block. Since
// 2.43, where such a block's usable size no longer ends with its page, a thread
// can be tuned to cache those of up to 4 MiB.
#define GLIBC_CHUNK_SIZE_WORD (-1)
#define GLIBC_CHUNK_IS_MAPPED 2
#define GLIBC_MOST_CACHED (4 << 20)

// In a static program, only glibc's malloc has this name too. tcmalloc has
// `__libc_malloc`.
#define GLIBC_STATIC_MALLOC_SYMBOL "__malloc"

#endif
