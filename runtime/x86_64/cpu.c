// cpu.h for x86-64.

#include "cpu.h"

#include <cpuid.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)
extern const uint8_t __hauberk_template_sse[TEMPLATE_SIZE];
extern const uint8_t __hauberk_template_vex[TEMPLATE_SIZE];
bool __hauberk_cpu_has_avx(void);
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

bool __hauberk_cpu_has_avx(void) { return avx_is_on(features()); }

const uint8_t *__hauberk_cpu_template(void) {
  unsigned found = features();
  if (!has_all(found, bit_AES | bit_SSE4_1))
    return NULL;
  return avx_is_on(found) ? __hauberk_template_vex : __hauberk_template_sse;
}

uintptr_t __hauberk_cpu_anchor(const uint8_t *page) {
  register uintptr_t anchor __asm__("r11");
  __asm__ volatile("call *%1"
                   : "=r"(anchor)
                   : "r"(page + ROUTINE_ANCHOR)
                   : "memory");
  return anchor;
}

bool __hauberk_cpu_is_valgrind(void) {
  // Valgrind's client request. On a processor the instructions change nothing.
  enum { RUNNING_ON_VALGRIND = 0x1001 };
  uint64_t request[6] = {RUNNING_ON_VALGRIND};
  uint64_t answer = 0;
  __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi;"
                   "rol $51, %%rdi; xchg %%rbx, %%rbx"
                   : "+d"(answer)
                   : "a"(request)
                   : "cc", "memory");
  return answer != 0;
}

// These also change xmm15, which the runtime's own code never uses.
uint64_t __hauberk_cpu_tag(uint64_t value, uint64_t bound) {
  register uint64_t word __asm__("r11") = bound;
  __asm__ volatile("call __hauberk_mac_pointer"
                   : "+r"(word)
                   : "a"(value)
                   : "r10", "cc", "memory");
  return word;
}

bool __hauberk_cpu_is_tag(uint64_t candidate, int low_bits, uint64_t value,
                          uint64_t bound) {
  register uint64_t word __asm__("r11") = bound;
  bool equal;
  __asm__ volatile("call __hauberk_mac_pointer; xor %3, %1; shr %%cl, %1;"
                   "mov $0, %k1"
                   : "=@ccz"(equal), "+r"(word)
                   : "a"(value), "D"(candidate), "c"(low_bits)
                   : "r10", "memory");
  return equal;
}

uint64_t __hauberk_cpu_seal(uint64_t word, const void *blocks, size_t size) {
  register uint64_t result __asm__("r11") = size;
  register const void *start __asm__("r9") = blocks;
  __asm__ volatile("call __hauberk_mac_blocks"
                   : "+r"(result)
                   : "a"(word), "r"(start)
                   : "r10", "cc", "memory");
  return result;
}

bool __hauberk_cpu_is_seal(uint64_t candidate, uint64_t word,
                           const void *blocks, size_t size) {
  register uint64_t result __asm__("r11") = size;
  register const void *start __asm__("r9") = blocks;
  bool equal;
  __asm__ volatile("call __hauberk_mac_blocks; cmp %4, %1; mov $0, %k1"
                   : "=@ccz"(equal), "+r"(result)
                   : "a"(word), "r"(start), "D"(candidate)
                   : "r10", "memory");
  return equal;
}
