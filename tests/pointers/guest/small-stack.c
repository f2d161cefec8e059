// Carrying tags takes little stack, as on a handler's or a coroutine's.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 %s -o %t && %t 1000 %if x86_64 %{ 1536 %} %else %{ 2048 %} && %t 100000 6656
#include "handlers.h"

#include <string.h>
#include <ucontext.h>

enum { MOST = 100000, UNUSED = 0x5a };
static handler from[MOST], to[MOST];
static size_t count;

static void copy(void) { memcpy((void *)to, (void *)from, count * sizeof *to); }

int main(int argc, char **argv) {
  EXPECT(argc == 3);
  count = strtoul(argv[1], NULL, 10);
  for (size_t i = 0; i < count; ++i)
    from[i] = one;
  static char stack[1 << 16];
  static ucontext_t there, back;
  memset(stack, UNUSED, sizeof stack);
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  there.uc_link = &back;
  makecontext(&there, copy, 0);
  swapcontext(&back, &there);
  size_t untouched = 0;
  while (stack[untouched] == UNUSED)
    ++untouched;
  printf("%zu bytes\n", sizeof stack - untouched);
  EXPECT(sizeof stack - untouched <= strtoul(argv[2], NULL, 10));
  return through(&to[count - 1]) != 1;
}
