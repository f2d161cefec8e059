// RUN: CASES='alloca over-aligned varargs jmp goto' each-level stops %t %s
#include "testing.h"

#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>

NOINLINE void overwrite(void *volatile *slot, void *local) {
  *slot = (void *)marker;
  (void)OPAQUE(local);
}

NOINLINE void alloca_victim(void) {
  overwrite(return_slot(), alloca(OPAQUE(99)));
}

NOINLINE void aligned_victim(void) {
  _Alignas(256) char local[8] = "";
  overwrite(return_slot(), local);
  overwrite(return_slot(), alloca(OPAQUE(99)));
}

NOINLINE void varargs_victim(int count, ...) {
  va_list list;
  va_start(list, count);
  overwrite(return_slot(), &list);
  va_end(list);
}

NOINLINE void setjmp_victim(void) {
  static jmp_buf buffer;
  if (setjmp(buffer))
    return;
  overwrite(return_slot(), buffer);
  longjmp(buffer, 1);
}

NOINLINE void asm_goto_victim(void) {
  *return_slot() = (void *)marker;
  __asm__ goto(ASM_JUMP "%l0" : : : : out);
  abort();
out:;
}

int main(int argc, char **argv) {
  char which = argv[argc - 1][0];
  if (which == 'a')
    alloca_victim();
  if (which == 'o')
    aligned_victim();
  if (which == 'v')
    varargs_victim(1, 2.0);
  if (which == 'j')
    setjmp_victim();
  if (which == 'g')
    asm_goto_victim();
  return 1;
}
