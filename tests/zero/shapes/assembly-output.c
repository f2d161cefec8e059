// Assembly need not write an output that is in memory, unless it could have been a register.
// RUN: %zero/shape %t %s

#include "processor.h"
#include "shape.h"

static void leaky(void) {
  long words[4]; // zeroed
  __asm__(ASM_STORE : "=m"(words) : "r"(1L));
  SEND(words, sizeof words);
}

static void safe(void) {
  long word;
#ifdef __x86_64__
  __asm__("movq $1, %0" : "=rm"(word));
#else
  __asm__("str xzr, %0" : "=rm"(word));
#endif
  SEND(&word, sizeof word);
}
