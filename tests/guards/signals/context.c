// Nothing may change in the context of a handler without SA_SIGINFO.
// RUN: CORRUPT='signal context' CASES='p s v' each-link stops %t %s
#include "signals.h"

static char how;

static void overwrite(int number, siginfo_t *info, void *argument) {
  (void)number, (void)info;
  void *context = FIND_CONTEXT(argument);
  if (how == 'p' && corrupting)
    registers_of(context)[PC] = (greg_t)marker;
  if (how == 's')
    registers_of(context)[KEPT] = (greg_t)marker;
  if (how == 'v')
    set_vector(context, 0, (uintptr_t)marker);
}

int main(int argc, char **argv) {
  how = argv[argc - 1][0];
  handle(SIGTRAP, overwrite, 0);
#ifdef __x86_64__
  __asm__ volatile(
      "movq %%rbx, %%xmm0; int3; call *%%rbx; movq %%xmm0, %%rax; call *%%rax"
      :
      : "b"(nothing)
      : "rax", "xmm0", "memory");
#else
  __asm__ volatile("mov x19, %0; fmov d0, x19;" ASM_RAISE
                   "; blr x19; fmov x0, d0; blr x0"
                   :
                   : "r"(nothing)
                   : "x19", "x30", "v0", RAISE_CLOBBERS);
#endif
  return 1;
}
