// The entry of a program that is no PIE.
#include "entry.h"

static void enter_libc(long *);
#define _start_c enter_libc
#include "../crt1.c"
#undef _start_c

hidden void _start_c(long *stack) {
  __hauberk_initial_stack = stack;
  enter_libc(stack);
}
