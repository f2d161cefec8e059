// A fast timer interrupts every step, and its handler runs on another stack.
// RUN: each-level runs %t %s
#include "testing.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t signals;

NOINLINE long fibonacci(long n) {
  return OPAQUE(n) < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void count(int number) {
  signals += number == SIGALRM && fibonacci(5) == 5;
}

int main(void) {
  static char memory[1 << 16];
  stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
  struct sigaction action = {.sa_handler = count, .sa_flags = SA_ONSTACK};
  struct itimerval timer = {{0, 100}, {0, 100}};
  EXPECT(sigaltstack(&stack, NULL) == 0);
  EXPECT(sigaction(SIGALRM, &action, NULL) == 0);
  EXPECT(setitimer(ITIMER_REAL, &timer, NULL) == 0);
  while (signals < 200)
    EXPECT(fibonacci(15) == 610);
  return 0;
}
