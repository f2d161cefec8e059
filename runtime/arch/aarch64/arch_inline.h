// The inline part of cpu.h for arm64.
#ifndef HAUBERK_ARCH_INLINE_H
#define HAUBERK_ARCH_INLINE_H

// The stack is always aligned.
#define ALIGNS_STACK

// Calls a function that makes a system call.
__attribute__((visibility("hidden"))) void
__hauberk_enter_kernel(bool (*function)(uintptr_t), uintptr_t argument);

// A veneer may change the first two. The routines also change v30 and v31,
// which the runtime's own code never uses.
#define CHANGED_BY_CALL "x16", "x17", "x30", "cc", "memory"

static inline uint64_t __hauberk_cpu_tag(uint64_t value, uint64_t bound) {
  register uint64_t first __asm__("x12") = value;
  register uint64_t word __asm__("x15") = bound;
  __asm__ volatile("bl __hauberk_mac_pointer"
                   : "+r"(word)
                   : "r"(first)
                   : CHANGED_BY_CALL);
  return word;
}

static inline bool __hauberk_cpu_is_tag(uint64_t entry, uint64_t value,
                                        uint64_t bound) {
  register uint64_t first __asm__("x12") = value;
  register uint64_t candidate __asm__("x14") = entry;
  register uint64_t word __asm__("x15") = bound;
  bool equal;
  __asm__ volatile("bl __hauberk_mac_entry"
                   : "=@cceq"(equal), "+r"(word)
                   : "r"(first), "r"(candidate)
                   : CHANGED_BY_CALL);
  return equal;
}

static inline void __hauberk_cpu_copy_tag(uint64_t value, uintptr_t to,
                                          uintptr_t from) {
  register uint64_t first __asm__("x12") = value;
  register uintptr_t slot __asm__("x13") = to;
  register uintptr_t source __asm__("x15") = from;
  __asm__ volatile("bl __hauberk_copy"
                   : "+r"(source)
                   : "r"(first), "r"(slot)
                   : "x11", "x14", CHANGED_BY_CALL);
}

// Writes the data cache back, and then drops the same lines of the code's. Each
// has its size of line in CTR_EL0, as a power of two of words.
static inline void publish_code(const volatile uint8_t *code, size_t size) {
  enum { DATA_LINE_SHIFT = 16, LINE_MASK = 15 };
  uint64_t caches;
  __asm__ volatile("mrs %0, ctr_el0" : "=r"(caches));
  for (size_t at = 0; at < size;
       at += sizeof(uint32_t) << (caches >> DATA_LINE_SHIFT & LINE_MASK))
    __asm__ volatile("dc cvau, %0" : : "r"(code + at) : "memory");
  __asm__ volatile("dsb ish" : : : "memory");
  for (size_t at = 0; at < size; at += sizeof(uint32_t) << (caches & LINE_MASK))
    __asm__ volatile("ic ivau, %0" : : "r"(code + at) : "memory");
  __asm__ volatile("dsb ish; isb" : : : "memory");
}

static inline uintptr_t ask_valgrind(uintptr_t request, uintptr_t a,
                                     uintptr_t b) {
  uintptr_t words[6] = {request, a, b};
  register uintptr_t answer __asm__("x3") = 0;
  register uintptr_t *question __asm__("x4") = words;
  __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51;"
                   "ror x12, x12, #61; orr x10, x10, x10"
                   : "+r"(answer)
                   : "r"(question)
                   : "cc", "memory");
  return answer;
}

#endif
