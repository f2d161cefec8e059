// A caller with two calls, of which only the first has a cleanup. The victim,
// which is the second, gives itself the return address of the first.
#ifndef WRONG_PAD_H
#define WRONG_PAD_H

#include "testing.h"

static void *volatile first_call;
static volatile int armed;

NOINLINE static void remember(void) { first_call = *return_slot(); }
static void (*volatile call_remember)(void) = remember;

static void cleanup(int *unused) {
  (void)unused;
  if (armed)
    marker();
}

NOINLINE static void call_victim(void (*victim)(void)) {
  {
    __attribute__((cleanup(cleanup))) int guard = 0;
    call_remember();
  }
  armed = 1;
  OPAQUE(victim)();
  _exit(1);
}

#define CORRUPT() (corrupting ? (void)(*return_slot() = first_call) : (void)0)

#endif
