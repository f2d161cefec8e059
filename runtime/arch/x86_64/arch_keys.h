// The protection-key register, PKRU: two bits for each key, of which the lower
// denies all access.
#ifndef HAUBERK_ARCH_KEYS_H
#define HAUBERK_ARCH_KEYS_H

#include "key_page.h"

#include <cpuid.h>

enum {
  PROTECTION_KEYS = 16,
  FEATURES_LEAF = 7,
  XSAVE_LEAF = 0xd,
  XSAVE_KEYS_COMPONENT = 9
};

static inline uint32_t read_keys(void) {
  uint32_t bits;
  __asm__ volatile("rdpkru" : "=a"(bits) : "c"(0) : "edx");
  return bits;
}

static inline void write_keys(uint32_t bits) {
  __asm__ volatile("wrpkru" : : "a"(bits), "c"(0), "d"(0) : "memory");
}

static inline uint32_t bits_of_key(long key) { return 1U << 2 * key; }

// An emulator may make code unreadable without them.
static inline bool has_protection_keys(void) {
  unsigned eax, ebx, features, edx;
  return __get_cpuid_count(FEATURES_LEAF, 0, &eax, &ebx, &features, &edx) &&
         (features & bit_OSPKE);
}

// The kernel does not tell which key it uses for execute-only pages.
static inline uint32_t bits_that_hide(uintptr_t anchor) {
  uint32_t now = read_keys(), found = 0;
  for (int key = 1; !found && key < PROTECTION_KEYS; ++key) {
    write_keys(now & ~bits_of_key(key));
    if (!__hauberk_key_is_execute_only(anchor))
      found = bits_of_key(key);
    write_keys(now);
  }
  return found;
}

static inline uint32_t saved_keys_offset(void) {
  unsigned size, offset, ecx, edx;
  __cpuid_count(XSAVE_LEAF, XSAVE_KEYS_COMPONENT, size, offset, ecx, edx);
  return offset;
}

#endif
