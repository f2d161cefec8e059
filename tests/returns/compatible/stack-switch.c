// Hand-written switches: one as a naked function, one as inline assembly.
// RUN: NO_AUDIT=1 CASES='naked inline' each-level runs %t %s
#include "testing.h"

static void *main_stack, *fiber_stack;
static volatile int steps;

// SWITCH_INLINE names only the registers that it changes itself, as such code tends to.
#ifdef __x86_64__
#define SWITCH                                                                 \
  "push %%rbp; push %%rbx; push %%r12; push %%r13; push %%r14; push %%r15;"    \
  "mov %%rsp, (%%rdi); mov %%rsi, %%rsp;"                                      \
  "pop %%r15; pop %%r14; pop %%r13; pop %%r12; pop %%rbx; pop %%rbp; ret;"
#define SWITCH_INLINE(from, to)                                                \
  __asm__ volatile("sub $128, %%rsp; call 1f; jmp 2f; 1:" SWITCH               \
                   "2: add $128, %%rsp"                                        \
                   : "+D"(from), "+S"(to)                                      \
                   :                                                           \
                   : "memory", "cc")
enum { SAVED_WORDS = 6 };
#else
#define EACH_PAIR(step)                                                        \
  step " x19, x20, [sp];" step " x21, x22, [sp, #16];" step                    \
       " x23, x24, [sp, #32];" step " x25, x26, [sp, #48];" step               \
       " x27, x28, [sp, #64];" step " x30, x29, [sp, #80];"
#define SWITCH                                                                 \
  "sub sp, sp, #96;" EACH_PAIR("stp") "mov x9, sp; str x9, [x0]; mov sp, "     \
                                      "x1;" EACH_PAIR(                         \
                                          "ldp") "add sp, sp, #96; ret;"
#define SWITCH_INLINE(from, to)                                                \
  __asm__ volatile("mov x0, %0; mov x1, %1; bl 1f; b 2f; 1:" SWITCH "2:"       \
                   :                                                           \
                   : "r"(from), "r"(to)                                        \
                   : "x0", "x1", "x9", "x30", "memory", "cc")
enum { SAVED_WORDS = 10 };
#endif

__attribute__((naked)) static void switch_naked(void **from, void *to) {
  __asm__(SWITCH : :);
}

NOINLINE void switch_inline(void **from, void *to) { SWITCH_INLINE(from, to); }
static void (*volatile switch_stacks)(void **, void *);

NOINLINE int descend(int depth) {
  ++steps;
  switch_stacks(&fiber_stack, main_stack);
  return depth ? 1 + OPAQUE(descend(depth - 1)) : 0;
}

ANY_STACK_ALIGNMENT static void fiber(void) {
  steps = -descend(4);
  switch_stacks(&fiber_stack, main_stack);
  abort();
}

int main(int argc, char **argv) {
  enum { WORDS = 8192 };
  static _Alignas(16) void *stack[WORDS];
  switch_stacks = argv[argc - 1][0] == 'i' ? switch_inline : switch_naked;
  stack[WORDS - 2] = (void *)fiber;
  fiber_stack = (void *)&stack[WORDS - 2 - SAVED_WORDS];
  while (steps >= 0)
    switch_stacks(&main_stack, fiber_stack);
  EXPECT(steps == -4);
  return 0;
}
