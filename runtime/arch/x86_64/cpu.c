// cpu.h for x86-64.

#include "cpu.h"

#include "hidden_key.h"
#include "state.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)
extern const uint8_t __hauberk_template_sse[TEMPLATE_SIZE];
extern const uint8_t __hauberk_template_vex[TEMPLATE_SIZE];
extern const uint8_t __hauberk_template_hidden_sse[TEMPLATE_SIZE];
extern const uint8_t __hauberk_template_hidden_vex[TEMPLATE_SIZE];
#pragma GCC visibility pop

enum { XCR0_SSE = 1 << 1, XCR0_AVX = 1 << 2 };

static bool has_all(unsigned bits, unsigned wanted) {
  return (bits & wanted) == wanted;
}

static unsigned features(void) {
  unsigned eax, ebx, ecx, edx;
  __cpuid(1, eax, ebx, ecx, edx);
  return ecx;
}

static bool avx_is_on(unsigned features) {
  if (!has_all(features, bit_AVX | bit_OSXSAVE))
    return false;
  unsigned enabled;
  __asm__ volatile("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
  return has_all(enabled, XCR0_SSE | XCR0_AVX);
}

uint8_t __hauberk_cpu_wide_vectors(void) { return avx_is_on(features()); }

bool __hauberk_cpu_has_wide_aes(void) {
  enum { EXTENDED_FEATURES = 7 };
  unsigned eax, ebx, ecx, edx;
  return __hauberk_state.abilities.wide_vectors &&
         __get_cpuid_count(EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx) &&
         (ebx & bit_AVX2) && (ecx & bit_VAES);
}

const uint8_t *__hauberk_cpu_template(bool for_hidden_key) {
  unsigned found = features();
  if (!has_all(found, bit_AES | bit_SSE4_1))
    return NULL;
  if (avx_is_on(found))
    return for_hidden_key ? __hauberk_template_hidden_vex
                          : __hauberk_template_vex;
  return for_hidden_key ? __hauberk_template_hidden_sse
                        : __hauberk_template_sse;
}

// arch_prctl could set the GS base without FSGSBASE. But the routines could not
// then tell that the program has changed it.
bool __hauberk_cpu_has_base(uint64_t capabilities) {
  return capabilities & HWCAP2_FSGSBASE;
}

bool __hauberk_cpu_base_is_free(void) {
  bool is_free;
  __asm__ volatile("rdgsbase %%rax; test %%rax, %%rax; mov $0, %%eax"
                   : "=@ccz"(is_free)
                   :
                   : "rax");
  return is_free;
}

bool __hauberk_cpu_set_base(const volatile uintptr_t *page) {
  bool is_set;
  __asm__ volatile("mov %1, %%rax; test %%rax, %%rax; jz 1f;"
                   "lea %c2(%%rax), %%rax; wrgsbase %%rax; mov $0, %%eax; 1:"
                   : "=@ccnz"(is_set)
                   : "m"(*page), "i"(BASE_MARK)
                   : "rax", "memory");
  return is_set;
}

uintptr_t __hauberk_cpu_anchor(const uint8_t *page) {
  register uintptr_t anchor __asm__("r11");
  __asm__ volatile("call *%1"
                   : "=r"(anchor)
                   : "r"(page + ROUTINE_ANCHOR)
                   : "memory");
  return anchor;
}

// In code, a placeholder is the immediate of a movabs.
void __hauberk_cpu_fill_in(volatile uint8_t *code, const uint8_t *template,
                           size_t size, uint64_t placeholder,
                           const volatile uint8_t *words) {
  enum { WORD = sizeof placeholder };
  for (size_t at = 0; at + WORD <= size; ++at) {
    uint64_t word;
    __builtin_memcpy_inline(&word, template + at, WORD);
    if (word % (1UL << PLACEHOLDER_INDEX_SHIFT) != placeholder)
      continue;
    const volatile uint8_t *value =
        words + (size_t)WORD * (uint8_t)(word >> PLACEHOLDER_INDEX_SHIFT);
    for (size_t i = 0; i < WORD; ++i)
      code[at + i] = value[i] ^ (i == WORD - 1 ? template[at + i] : 0);
  }
}

// These also change xmm15, which the runtime's own code never uses.
bool __hauberk_cpu_retag(struct batch *batch, size_t count,
                         uintptr_t distance) {
  // The routine takes whole steps. An entry of 0 is not valid.
  for (size_t i = count; i % BATCH_STEP; ++i)
    batch->values[i] = batch->slots[i] = batch->entries[i] = 0;
  register uint64_t left __asm__("r11") = count;
  register struct batch *at __asm__("r9") = batch;
  __asm__ volatile("call __hauberk_mac_batch"
                   : "+r"(left), "+r"(at)
                   : "a"(distance)
                   : "r10", "cc", "memory");
  return left == 0;
}

uint64_t __hauberk_cpu_seal(uint64_t word, const void *blocks, size_t size) {
  register uint64_t result __asm__("r11") = size;
  register const void *start __asm__("r9") = blocks;
  __asm__ volatile("call __hauberk_mac_blocks"
                   : "+r"(result), "+a"(word)
                   : "r"(start)
                   : "rdx", "r10", "cc", "memory");
  return result;
}

bool __hauberk_cpu_is_seal(uint64_t candidate, uint64_t word,
                           const void *blocks, size_t size) {
  register uint64_t result __asm__("r11") = size;
  register const void *start __asm__("r9") = blocks;
  bool equal;
  __asm__ volatile("call __hauberk_mac_blocks; cmp %4, %1; mov $0, %k1"
                   : "=@ccz"(equal), "+r"(result), "+a"(word)
                   : "r"(start), "D"(candidate)
                   : "rdx", "r10", "memory");
  return equal;
}
