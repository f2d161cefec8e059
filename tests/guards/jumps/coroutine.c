// What a coroutine does when its function returns cannot be changed: neither
// its first return address, nor its link, nor the context that this leads to.
// Nor can the arguments with which it starts.
// REQUIRES: glibc
// RUN: export CORRUPT='saved context'
// RUN: LEVELS=1 CASES='link swapped given' each-link stops %t %s
// RUN: %if x86_64 %{ LEVELS=1 CASES=return each-link survives %t %s %}
// RUN: %if aarch64 %{ diverted %t.plain return && stopped %t return %}
// RUN: %t unlinked && %t again
#include "signals.h"

static ucontext_t home, made;
__attribute__((used)) static ucontext_t other;
static char how;

#ifdef __x86_64__

// libc keeps the link at the top of the stack.
NOINLINE void swap_links(void) {
  enum { WORDS = 2 };
  volatile uintptr_t *top = (uintptr_t *)registers_of(&made)[SP];
  for (int i = 0; i < WORDS; ++i)
    if (top[i] == (uintptr_t)&home)
      top[i] = (uintptr_t)&other;
}

// The guard keeps it in a register, which a function may save on the stack.
__attribute__((naked)) static void change_link(void) {
  __asm__("lea other(%rip), %r13; jmp swap_links");
}

static void change_return(void) {
  *(volatile uintptr_t *)registers_of(&made)[SP] = (uintptr_t)marker;
}

#else

// libc and the guard keep the link in a register, which a function may save on
// the stack.
__attribute__((naked)) static void change_link(void) {
  __asm__("bti c; adrp x19, other; add x19, x19, :lo12:other; ret");
}

// The context holds all that says where its function returns to. Which register
// that is depends on libc.
static void change_return(void) {
  registers_of(&made)[30] = (greg_t)marker;
  registers_of(&made)[KEPT] = (greg_t)&other;
}

#endif

static void task(void) {
  if (how == 'l' && corrupting)
    registers_of(&home)[PC] = (greg_t)marker;
}

static void call(void (*given)(void)) { given(); }

int main(int argc, char **argv) {
  how = *argv[argc - 1];
  make_coroutine(&other, marker, NULL);
  make_coroutine(&made, how == 's' ? change_link : task,
                 how == 'u' ? NULL : &home);
  if (how == 'r' && corrupting)
    change_return();
  if (how == 'g')
    makecontext(&made, (void (*)(void))call, 1, task);
  if (how == 'g' && corrupting)
    registers_of(&made)[ARGUMENT] = (greg_t)marker;
  swapcontext(&home, &made);
  // A context may start anew on a stack that has been used.
  if (how == 'a')
    swapcontext(&home, &made);
  return how == 'u';
}
