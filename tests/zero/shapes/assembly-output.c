// Assembly need not write an output that is in memory, unless it could have been a register.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  long words[4]; // zeroed
  __asm__("movb $1, %0" : "=m"(words));
  SEND(words, sizeof words);
}

static void safe(void) {
  long word;
  __asm__("movq $1, %0" : "=rm"(word));
  SEND(&word, sizeof word);
}
