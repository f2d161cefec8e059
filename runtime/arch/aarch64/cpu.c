// cpu.h for arm64.

#include "cpu.h"

#include "id_registers.h"
#include "instructions.h"
#include "start.h"
#include "state.h"

uint8_t __hauberk_cpu_wide_vectors(void) {
  return has_sve() << WIDE_SVE_BIT | has_sme() << WIDE_SME_BIT;
}

// The kernel discards the state of SVE, and ends SME's streaming mode. The
// caller of a routine may be keeping either.
void __hauberk_enter_kernel(bool (*function)(uintptr_t), uintptr_t argument) {
  if (__hauberk_state.abilities.wide_vectors)
    __hauberk_cpu_with_vectors(function, argument);
  else
    function(argument);
}

uintptr_t __hauberk_cpu_anchor(const uint8_t *page) {
  register uintptr_t anchor __asm__("x15");
  __asm__ volatile("blr %1"
                   : "=r"(anchor)
                   : "r"(page + ROUTINE_ANCHOR)
                   : "x30", "memory");
  return anchor;
}

void __hauberk_cpu_fill_in(volatile uint8_t *code, const uint8_t *template,
                           size_t size, uint64_t placeholder,
                           const volatile uint8_t *words) {
  typedef uint16_t __attribute__((aligned(1), may_alias)) quarter;
  const uint32_t *model = (const uint32_t *)template;
  for (size_t at = 0; at + QUARTERS <= size / INSTRUCTION_SIZE; ++at) {
    if (!is_movz(model[at]))
      continue;
    uint64_t word = 0;
    for (int i = 0; i < QUARTERS; ++i)
      word |= field_of(model[at + i], QUARTER_AT, QUARTER_BITS)
              << i * QUARTER_BITS;
    if (word % (1UL << PLACEHOLDER_INDEX_SHIFT) != placeholder)
      continue;
    const volatile quarter *value =
        (const volatile quarter *)words +
        QUARTERS * (word >> PLACEHOLDER_INDEX_SHIFT);
    for (int i = 0; i < QUARTERS; ++i)
      ((volatile uint32_t *)code)[at + i] =
          (model[at + i] & ~(UINT16_MAX << QUARTER_AT)) | value[i]
                                                              << QUARTER_AT;
  }
}

uint64_t __hauberk_cpu_seal(uint64_t word, const void *blocks, size_t size) {
  register const void *start __asm__("x11") = blocks;
  register uint64_t first __asm__("x12") = word;
  register uint64_t result __asm__("x15") = size;
  __asm__ volatile("bl __hauberk_mac_blocks"
                   : "+r"(result), "+r"(first)
                   : "r"(start)
                   : "x14", CHANGED_BY_CALL);
  return result;
}

bool __hauberk_cpu_is_seal(uint64_t candidate, uint64_t word,
                           const void *blocks, size_t size) {
  register const void *start __asm__("x11") = blocks;
  register uint64_t first __asm__("x12") = word;
  register uint64_t expected __asm__("x13") = candidate;
  register uint64_t result __asm__("x15") = size;
  bool equal;
  __asm__ volatile("bl __hauberk_mac_blocks; cmp x15, x13; mov x15, #0"
                   : "=@cceq"(equal), "+r"(result), "+r"(first)
                   : "r"(start), "r"(expected)
                   : "x14", CHANGED_BY_CALL);
  return equal;
}

// Version 1 of the runtime did not run on arm64.
void __hauberk_lay_tripwire(const struct module *own, void (*refuse)(void)) {
  (void)own, (void)refuse;
}
