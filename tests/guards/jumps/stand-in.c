// One valid buffer cannot stand in for another, even once the program has copied
// it elsewhere, or copies it on from there.
// RUN: export LEVELS=1
// RUN: CORRUPT='jump buffer' CASES='jump jump-onward untyped' each-link stops %t %s
// RUN: %if glibc %{ for case in context swap; do \
// RUN:   diverted %t.plain $case && CORRUPT='saved context' stopped %t $case || exit; done %}
#include "signals.h"

#include <string.h>

static struct places {
  jmp_buf buffer;
  ucontext_t context;
} wrong, right, copy;

NOINLINE static void victim(const char *how) {
  copy = wrong;
  if (corrupting)
    transfer(&right, &copy, sizeof right);
#ifdef __GLIBC__
  if (*how == 'c')
    setcontext(&right.context);
  if (*how == 's')
    swapcontext(&copy.context, &right.context);
#endif
  if (*how == 'u')
    longjmp(*(jmp_buf *)OPAQUE((void *)right.buffer), 1);
  struct places onward = right;
  longjmp(strchr(how, '-') ? onward.buffer : right.buffer, 1);
}

int main(int argc, char **argv) {
  if (setjmp(wrong.buffer))
    marker();
#ifdef __GLIBC__
  make_coroutine(&wrong.context, marker, NULL);
  make_coroutine(&right.context, nothing, NULL);
#endif
  if (!setjmp(right.buffer))
    victim(argv[argc - 1]);
  return 0;
}
