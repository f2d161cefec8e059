// Nothing may change in the context of a handler without SA_SIGINFO.
// RUN: CORRUPT='signal context' CASES='p s v' each-link stops %t %s
#include "signals.h"

static char how;

static void overwrite(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  if (how == 'p' && corrupting)
    registers_of(context)[REG_RIP] = (greg_t)marker;
  if (how == 's')
    registers_of(context)[REG_RBX] = (greg_t)marker;
  if (how == 'v')
    *(void **)((ucontext_t *)context)->uc_mcontext.fpregs->_xmm =
        (void *)marker;
}

int main(int argc, char **argv) {
  how = argv[argc - 1][0];
  handle(SIGTRAP, overwrite, 0);
  __asm__ volatile(
      "movq %%rbx, %%xmm0; int3; call *%%rbx; movq %%xmm0, %%rax; call *%%rax"
      :
      : "b"(nothing)
      : "rax", "xmm0", "memory");
  return 1;
}
