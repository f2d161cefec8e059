// What setjmp and getcontext save, and where its seal goes. The processor's
// libc_registers.h has the offsets, and all that names a register.
#ifndef HAUBERK_LIBC_RESUMPTION_H
#define HAUBERK_LIBC_RESUMPTION_H

// glibc hides some words of a jmp_buf: it XORs them with a secret, and may then
// rotate them left. The guard probes for the secret anew at each jump. Before
// glibc 2.44 it is writable, and the check must see the buffer as libc is about
// to.
#define GLIBC_JUMP_ROTATION 17

// A second argument of __sigsetjmp that libc takes for 0. The guard of a
// hardened program knows a library's probe by it, and makes no seal.
#define PROBE 0x626f725000000000

#ifndef __ASSEMBLER__

#include "cpu.h"
#include "violation.h"

#include <setjmp.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)
extern const char __hauberk_coroutine_entry[], __hauberk_cleanup_entry[];
#pragma GCC visibility pop

static inline void refuse_unknown_buffer(void) {
  __hauberk_give_up("longjmp cannot be guarded, as this C library fills a "
                    "jmp_buf in an unknown way; link with a newer Hauberk, "
                    "or with -fno-hauberk-guard=longjmp");
}

#endif

#include "libc_registers.h"

#ifndef __ASSEMBLER__

// `filler` is an address just after some of the code that the context was
// filled for.
struct __attribute__((may_alias)) context_words {
  uint64_t seal, origin, filler, is_signals;
};

static inline struct context_words *words_in(const ucontext_t *context) {
  return (struct context_words *)((char *)context + GLIBC_CONTEXT_SPARE);
}

struct sealed_context {
  struct resumption registers;
  uint64_t filler, is_signals;
};

static inline struct sealed_context sealed_in(const ucontext_t *context) {
  const struct context_words *words = words_in(context);
  return (struct sealed_context){registers_in(context, words->origin),
                                 words->filler, words->is_signals};
}

static inline bool has_seal(const jmp_buf buffer, uintptr_t place,
                            const struct resumption *saved) {
  return __hauberk_cpu_is_seal(
      *(const uint64_t *)((const char *)buffer + GLIBC_JUMP_SPARE), place,
      saved, sizeof *saved);
}

static inline const uint64_t *origin_in(const jmp_buf buffer) {
  return (const uint64_t *)((const char *)buffer + GLIBC_JUMP_ORIGIN);
}

// The address after the call that has filled a buffer, with a good seal or with
// none. In glibc that is the place to which it leads.
static inline uintptr_t filler_of(const jmp_buf buffer, uintptr_t place) {
  (void)buffer;
  return place;
}

static inline uintptr_t unsealed_filler_of(const struct resumption *saved,
                                           uintptr_t place) {
  (void)saved;
  return place;
}

#endif
#endif
