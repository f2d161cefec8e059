// A fiber's first function never returns, so its return address may be any word. It can still catch.
// RUN: NO_AUDIT=1 CASES='0 deaddeaddeaddead ffffffffffffffff' each-level runs %t %s
// RUN: %if thorough %{ NO_AUDIT=1 CASES='0 ffffffffffffffff' FRAMES=-fno-omit-frame-pointer each-level runs %t %s %}
#include "testing.h"

NOINLINE static void throws() { throw 1; }

static void fiber() {
  try {
    throws();
  } catch (int) {
    _exit(0);
  }
  abort();
}

// With an empty window, and a frame pointer that is near enough for an entry.
__attribute__((naked)) static void start(void *, void (*)()) {
#ifdef __x86_64__
  __asm__("mov %rdi, %rsp; mov %rdi, %rbp; xor %r14d, %r14d; xor %r15d, %r15d;"
          "jmp *%rsi");
#else
  __asm__("ldr x30, [x0], #8; mov sp, x0; mov x29, x0; mov x27, xzr; mov x28, "
          "xzr; br x1");
#endif
}

int main(int argc, char **argv) {
  constexpr int WORDS = 8192;
  alignas(16) static unsigned long stack[WORDS];
  stack[WORDS - 1] = strtoul(argv[argc - 1], nullptr, 16);
  start(&stack[WORDS - 1], fiber);
}
