// Hand-written switches: one as a naked function, one as inline assembly.
// RUN: NO_AUDIT=1 CASES='naked inline' each-level runs %t %s
#include "testing.h"

static void *main_stack, *fiber_stack;
static volatile int steps;

#define SWITCH                                                                 \
  "push %%rbp; push %%rbx; push %%r12; push %%r13; push %%r14; push %%r15;"    \
  "mov %%rsp, (%%rdi); mov %%rsi, %%rsp;"                                      \
  "pop %%r15; pop %%r14; pop %%r13; pop %%r12; pop %%rbx; pop %%rbp; ret;"
enum { SAVED_WORDS = 6 };

__attribute__((naked)) static void switch_naked(void **from, void *to) {
  __asm__(SWITCH : :);
}

// It names only the registers that it changes itself, as such code tends to.
NOINLINE void switch_inline(void **from, void *to) {
  __asm__ volatile("sub $128, %%rsp; call 1f; jmp 2f; 1:" SWITCH
                   "2: add $128, %%rsp"
                   : "+D"(from), "+S"(to)
                   :
                   : "memory", "cc");
}
static void (*volatile switch_stacks)(void **, void *);

NOINLINE int descend(int depth) {
  ++steps;
  switch_stacks(&fiber_stack, main_stack);
  return depth ? 1 + OPAQUE(descend(depth - 1)) : 0;
}

__attribute__((force_align_arg_pointer)) static void fiber(void) {
  steps = -descend(4);
  switch_stacks(&fiber_stack, main_stack);
  abort();
}

int main(int argc, char **argv) {
  enum { WORDS = 8192 };
  static void *stack[WORDS];
  switch_stacks = argv[argc - 1][0] == 'i' ? switch_inline : switch_naked;
  stack[WORDS - 2] = (void *)fiber;
  fiber_stack = (void *)&stack[WORDS - 2 - SAVED_WORDS];
  while (steps >= 0)
    switch_stacks(&main_stack, fiber_stack);
  EXPECT(steps == -4);
  return 0;
}
