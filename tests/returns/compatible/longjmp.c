// RUN: each-level runs %t %s
#include "testing.h"

#include <setjmp.h>
#include <signal.h>

static jmp_buf plain;
static sigjmp_buf with_mask;

// Clang has these only for x86-64.
#ifdef __x86_64__
static void *builtin[5];
#else
static jmp_buf builtin;
#define __builtin_setjmp _setjmp
#define __builtin_longjmp _longjmp
#endif

static void leave_handler(int number) { siglongjmp(with_mask, number); }

NOINLINE int jump(int how, int depth) {
  if (depth)
    return 1 + OPAQUE(jump(how, depth - 1));
  if (how == 1)
    longjmp(plain, 1);
  if (how == 2)
    raise(SIGUSR1);
  if (how == 3)
    __builtin_longjmp(builtin, 1);
  return 0;
}

NOINLINE int land(int how) {
  if (setjmp(plain))
    return 1;
  if (sigsetjmp(with_mask, 1))
    return 2;
  return jump(how, 10);
}

NOINLINE int land_builtin(int how) {
  if (__builtin_setjmp(builtin))
    return 3;
  return jump(how, 10);
}

int main(void) {
  struct sigaction action = {.sa_handler = leave_handler};
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  for (int round = 0; round < 3; ++round) {
    EXPECT(land(0) == 10 && land(1) == 1 && land(2) == 2);
    EXPECT(land_builtin(0) == 10 && land_builtin(3) == 3);
  }
  return 0;
}
