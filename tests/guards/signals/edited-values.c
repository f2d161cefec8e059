// A handler may replace any number in a register, and the guard does not take
// it for an address that it can read.
// RUN: each-link runs %t %s
#include "signals.h"

#include <sys/mman.h>

enum { PAGE = 4096, NEAR = 16 };
__attribute__((weak)) extern const char __hauberk_key_page[];
extern const char __executable_start[], _end[];
static uintptr_t replacement;

static void emulate(int number, siginfo_t *info, void *context) {
  registers_of(context)[PC] += number == info->si_signo ? UNDEFINED_SIZE : 0;
  registers_of(context)[RESULT] = (greg_t)replacement;
}

static void replace(uintptr_t before, uintptr_t after) {
  replacement = after;
  register uintptr_t value __asm__(RESULT_REGISTER) = before;
  __asm__ volatile(ASM_UNDEFINED : "+r"(value) : : "memory");
  EXPECT(value == after);
}

int main(void) {
  handle(SIGILL, emulate, SA_SIGINFO);
  uintptr_t closed = (uintptr_t)mmap(NULL, PAGE, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uintptr_t key = (uintptr_t)__hauberk_key_page;
  const uintptr_t data[] = {0,         closed,   closed + PAGE, (uintptr_t)_end,
                            1UL << 47, 1UL << 63};
  const uintptr_t code[] = {(uintptr_t)__executable_start, key, key + PAGE};
  for (int offset = -NEAR; offset <= NEAR; ++offset) {
    for (size_t i = 0; i < sizeof data / sizeof *data; ++i) {
      replace(data[i] + offset, 0);
      replace(data[i] + offset, (uintptr_t)marker);
    }
    for (size_t i = 0; i < sizeof code / sizeof *code; ++i)
      replace(code[i] + offset, closed);
  }
  return 0;
}
