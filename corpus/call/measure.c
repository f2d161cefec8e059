// Prints the cycles that one direct call takes, in a loop of such calls.

#include "cycles.h"
#include "functions.h"

#include <stdio.h>
#include <string.h>

__asm__(".pushsection .text\n"
        ".globl unprotected\n"
        ".hidden unprotected\n"
        ".type unprotected, @function\n"
        ".p2align 6\n"
        "unprotected:\n"
        "  mov %rdi, %rax\n"
        "  ret\n"
        ".size unprotected, . - unprotected\n"
        ".popsection");

// Always inlined, so that the calls are direct.
__attribute__((always_inline)) static inline long
count_with(long (*increment)(long)) {
  long count = 0;
#pragma clang loop unroll(disable)
  for (int call = 0; call < CALLS; call++)
    count = increment(count);
  return count;
}

ALIGNED static long count_calling(void) { return count_with(calling); }
ALIGNED static long count_leaf(void) { return count_with(leaf); }

int main(int argc, char **argv) {
  const char *kind = argc == 2 ? argv[1] : "";
  int is_leaf = strcmp(kind, "leaf") == 0;
  if (!is_leaf && strcmp(kind, "calling") != 0) {
    puts("usage: measure calling|leaf");
    return 2;
  }

  print_cycles_per_call(is_leaf ? count_leaf : count_calling);
  return 0;
}
