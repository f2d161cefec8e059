#ifndef CANARY_H
#define CANARY_H

// The stack protector's secret, which an intruder who can read memory knows.
static inline void *canary(void) {
#ifdef __x86_64__
  void *value = 0;
  __asm__("mov %%fs:0x28, %0" : "=r"(value));
  return value;
#else
  extern void *__stack_chk_guard;
  return __stack_chk_guard;
#endif
}

#endif
