// The inline part of cpu.h for x86-64.
#ifndef HAUBERK_ARCH_INLINE_H
#define HAUBERK_ARCH_INLINE_H

// For a function whose caller may not have aligned the stack.
#define ALIGNS_STACK __attribute__((force_align_arg_pointer))

// These three also change xmm15, which the runtime's own code never uses.
static inline uint64_t __hauberk_cpu_tag(uint64_t value, uint64_t bound) {
  register uint64_t word __asm__("r11") = bound;
  __asm__ volatile("call __hauberk_mac_pointer"
                   : "+r"(word)
                   : "a"(value)
                   : "r10", "cc", "memory");
  return word;
}

static inline bool __hauberk_cpu_is_tag(uint64_t entry, uint64_t value,
                                        uint64_t bound) {
  register uint64_t word __asm__("r11") = bound;
  register uint64_t candidate __asm__("r9") = entry;
  bool equal;
  __asm__ volatile("call __hauberk_mac_entry"
                   : "=@ccz"(equal), "+r"(word), "+r"(candidate)
                   : "a"(value)
                   : "r10", "memory");
  return equal;
}

static inline void __hauberk_cpu_copy_tag(uint64_t value, uintptr_t to,
                                          uintptr_t from) {
  register uintptr_t slot __asm__("r8") = to;
  register uintptr_t source __asm__("r11") = from;
  __asm__ volatile("call __hauberk_copy"
                   : "+r"(source)
                   : "a"(value), "r"(slot)
                   : "r9", "r10", "cc", "memory");
}

// The processor keeps its caches of code and of data in step.
static inline void publish_code(const volatile uint8_t *code, size_t size) {
  (void)code, (void)size;
}

static inline uintptr_t ask_valgrind(uintptr_t request, uintptr_t a,
                                     uintptr_t b) {
  uintptr_t words[6] = {request, a, b}, answer = 0;
  __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi;"
                   "rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                   : "+d"(answer)
                   : "a"(words)
                   : "cc", "memory");
  return answer;
}

#endif
