// Optimisation removes these tables, and puts their values into the code.
// RUN: each-level runs %t %s
#include "handlers.h"

#include <signal.h>

static void first(int number) { EXPECT(number == SIGUSR1); }
static void (*const handlers[])(int) = {first};
static void *const data[] = {(void *)two};

union either {
  void *data;
  handler run;
} either;

// It does not go through sigaction(), whose result is accepted anyway.
NOINLINE static void keep_untagged(struct sigaction *action, void (*run)(int)) {
  __asm__ volatile(ASM_STORE
                   : "=m"(*(long *)&action->sa_handler)
                   : "r"(run)
                   : "memory");
}

int main(void) {
  static struct sigaction action;
  keep_untagged(&action, handlers[0]);
  action.sa_handler(SIGUSR1);
  either.data = data[0];
  return through(&either.run) != 2;
}
