// key_page.h for arm64 (docs/arm64-formats.md).
#ifndef ROUTINES_H
#define ROUTINES_H

#include <sys/auxv.h>

#define CHANGED_BY_ROUTINE "x16", "x17", "x30", "v30", "v31", "cc", "memory"

// Calls a routine of the window, and gives back the registers that it leaves.
#define CALL_WITH_WINDOW(routine, window, address, kept, accepted)             \
  register uint64_t x15 __asm__("x15") = (address);                            \
  register uint64_t x14 __asm__("x14") = (uint64_t)(kept);                     \
  __asm__ volatile("mov x9, x27; mov x10, x28; mov x27, %2; mov x28, %3;"      \
                   "bl " routine "; mov %2, x27; mov %3, x28;"                 \
                   "mov x27, x9; mov x28, x10"                                 \
                   : "+r"(x15), "+r"(x14), "+r"((window).older),               \
                     "+r"((window).newest), "=@cceq"(accepted)                 \
                   :                                                           \
                   : "x9", "x10", "x27", "x28", CHANGED_BY_ROUTINE);           \
  (window).tag = x15

// Spills the window that the area holds. 0 if the routine leaves anything amiss.
static inline uint64_t tag_of_spill(uint64_t address, struct area *area) {
  struct area window = *area, before = *area;
  int unused;
  *area = (struct area){0, 0, 0};
  CALL_WITH_WINDOW("__hauberk_spill", window, address, area, unused);
  return window.older || window.newest || area->tag != window.tag ||
                 area->older != before.older || area->newest != before.newest
             ? 0
             : window.tag;
}

// Whether a fill accepts the area, and loads its window.
static inline int fills(uint64_t address, struct area *area, uint64_t newest) {
  struct area window = {0, 0, newest};
  int accepted;
  CALL_WITH_WINDOW("__hauberk_fill", window, address, area, accepted);
  return accepted && window.older == area->older &&
         window.newest == area->newest;
}

static inline uint64_t tag_of_return(const uint64_t *slot) {
  static _Thread_local struct area area;
  return tag_of_spill(*slot, &area);
}

static inline uint64_t tag_of_pointer(uint64_t pointer, uint64_t bound) {
  register uint64_t x12 __asm__("x12") = pointer;
  register uint64_t x15 __asm__("x15") = bound;
  __asm__ volatile("bl __hauberk_mac_pointer"
                   : "+r"(x15)
                   : "r"(x12)
                   : CHANGED_BY_ROUTINE);
  return x15;
}

static inline int fits_entry(uint64_t entry, uint64_t pointer, uint64_t bound) {
  register uint64_t x12 __asm__("x12") = pointer;
  register uint64_t x14 __asm__("x14") = entry;
  register uint64_t x15 __asm__("x15") = bound;
  int fits;
  __asm__ volatile("bl __hauberk_mac_entry"
                   : "=@cceq"(fits), "+r"(x15)
                   : "r"(x12), "r"(x14)
                   : CHANGED_BY_ROUTINE);
  return fits;
}

static inline uint64_t tag_of_blocks(uint64_t word, const void *blocks,
                                     uint64_t size) {
  register const void *x11 __asm__("x11") = blocks;
  register uint64_t x12 __asm__("x12") = word;
  register uint64_t x15 __asm__("x15") = size;
  __asm__ volatile("bl __hauberk_mac_blocks"
                   : "+r"(x15), "+r"(x12)
                   : "r"(x11)
                   : "x14", CHANGED_BY_ROUTINE);
  return x15;
}

// The mapping of the key that outlives all modules.
static inline const uint8_t *key_anchor(void) {
  register const uint8_t *x15 __asm__("x15");
  __asm__ volatile("bl __hauberk_key_anchor"
                   : "=r"(x15)
                   :
                   : CHANGED_BY_ROUTINE);
  return x15;
}

// Then there is no key to find.
static inline int uses_pacga(void) {
  return (getauxval(AT_HWCAP) & HWCAP_PACG) != 0;
}

// The key of the AES form: two words each for pointers, for spills and for seals.
enum { KEY_WORDS = 6, LARGEST_PAGE = 65536 };

// A byte of it. Each word is loaded by a movz and three movk, and a routine loads
// its own two first. `byte_at` reads their code.
static inline uint8_t key_byte(int word, int index,
                               uint8_t (*byte_at)(uint64_t)) {
  static const uint64_t routines[] = {1088, 0, 1728};
  enum { MOVZ = 0xd2 };
  uint64_t at = routines[word / 2];
  for (int left = word % 2;; at += 4)
    if (byte_at(at + 3) == MOVZ && byte_at(at + 7) == (MOVZ | 0x20) && !left--)
      break;
  at += 4 * (index / 2) + index % 2;
  return byte_at(at) >> 5 | byte_at(at + 1) << 3;
}

#endif
