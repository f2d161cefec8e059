// Calls the routines of this module's key page (docs/formats.md).
#ifndef KEY_PAGE_H
#define KEY_PAGE_H

#include <stdint.h>

static inline uint64_t tag_of_return(const uint64_t *slot) {
  register uint64_t value __asm__("r11") = (uint64_t)slot;
  __asm__ volatile("sub $128, %%rsp; call __hauberk_mac_return; add $128, %%rsp"
                   : "+r"(value)
                   :
                   : "r10", "xmm15", "cc", "memory");
  return value;
}

static inline uint64_t tag_of_frame(const uint64_t *slot,
                                    const uint64_t *frame) {
  register uint64_t value __asm__("r11") = (uint64_t)slot;
  __asm__ volatile("sub $128, %%rsp; xchg %1, %%rbp; call __hauberk_mac_frame;"
                   "xchg %1, %%rbp; add $128, %%rsp"
                   : "+r"(value)
                   : "a"(frame)
                   : "r10", "xmm15", "cc", "memory");
  return value;
}

// The mapping of the key that outlives all modules.
static inline const uint8_t *key_anchor(void) {
  register const uint8_t *value __asm__("r11");
  __asm__ volatile("sub $128, %%rsp; call __hauberk_key_anchor; add $128, %%rsp"
                   : "=r"(value)
                   :
                   : "cc", "memory");
  return value;
}

#endif
