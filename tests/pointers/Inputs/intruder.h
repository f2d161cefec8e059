// Changes a word as an intruder would: with no type, and so with no tag.
#ifndef INTRUDER_H
#define INTRUDER_H

#include "testing.h"

#include <stdint.h>
#include <string.h>

typedef volatile uintptr_t __attribute__((may_alias, aligned(1))) raw_word;

NOINLINE static uintptr_t peek(const volatile void *slot) {
  // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.*): it reads any memory
  return *(const raw_word *)slot;
}

NOINLINE static void poke(const volatile void *slot, uintptr_t value) {
  if (corrupting)
    *(raw_word *)slot = value;
}

// Replaces a word among the registers that this call saves, and in the lowest
// part of its caller's frame.
NOINLINE static void replace_saved(uintptr_t old, uintptr_t value) {
  SAVE_REGISTERS();
  for (int word = SAVED_START; word < SAVED_END + 24; ++word) {
    const volatile void *slot = (const volatile void *)(return_slot() + word);
    if (peek(slot) == old)
      poke(slot, value);
  }
}

NOINLINE static void erase_tag(const volatile void *slot) {
#if defined(__HAUBERK_POINTERS__) && defined(__x86_64__)
  register const volatile void *address __asm__("r8") = slot;
  __asm__ volatile("xor %%r9d, %%r9d;" // no site
                   "sub $128, %%rsp; call __hauberk_sign; add $128, %%rsp"
                   :
                   : "r"(address)
                   : "r9", "r10", "r11", "xmm15", "cc", "memory");
#elif defined(__HAUBERK_POINTERS__)
  __asm__ volatile("mov x13, %0; mov x12, xzr; mov x11, xzr; bl __hauberk_sign"
                   :
                   : "r"(slot)
                   : "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x30",
                     "v30", "v31", "cc", "memory");
#else
  (void)slot;
#endif
}

// The words of a pointer to a member function. The mark of a virtual one is the
// lowest bit: of the first on x86-64, and of the second on arm64.
#ifdef __x86_64__
#define VIRTUAL_MEMBER(offset) ((offset) + 1)
#define MEMBER_ADJUSTMENT(bytes, is_virtual) (bytes)
#else
#define VIRTUAL_MEMBER(offset) (offset)
#define MEMBER_ADJUSTMENT(bytes, is_virtual) (2 * (bytes) + (is_virtual))
#endif

// `other` is a valid slot of the same type, whose pointer leads to the marker.
//   o  overwrites the slot with that pointer
//   s  swaps the two
//   e  overwrites it, and erases its tag
//   l  aims it at a function of libc, which the test has lead to the marker
NOINLINE static void corrupt(char how, const volatile void *slot,
                             const volatile void *other) {
  uintptr_t old = peek(slot), value = peek(other);
  if (how == 'l')
    __asm__(ASM_IMPORT("exit") : "=r"(value));
  if (how == 'l' && corrupting)
    atexit(marker);
  if (how == 'e')
    erase_tag(slot);
  if (how == 's')
    poke(other, old);
  poke(slot, value);
}

#endif
