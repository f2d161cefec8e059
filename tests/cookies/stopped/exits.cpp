// The cookie is checked before each way out: a tail call, a throw, the end of a
// cleanup, and longjmp. Without it the last three go on in the caller, which
// then returns through what the overflow has left.
// RUN: CASES='tail throw cleanup longjmp' each-level stops %t %s
#include "overflow.h"

#include <csetjmp>
#include <string_view>

static std::jmp_buf back;
static void *volatile *callers_return;

// Puts back all between the cookie and the caller's return address, since the
// unwinder needs that.
NOINLINE static void overflow_and_mend(snug_buffer text) {
  constexpr long MOST_WORDS = 256;
  uintptr_t kept[MOST_WORDS];
  volatile uintptr_t *rest = COOKIE_ABOVE(text) + COOKIE_WORDS;
  long count = (volatile uintptr_t *)callers_return - rest;
  EXPECT(count < MOST_WORDS);
  for (long i = 0; i < count; ++i)
    kept[i] = rest[i];
  overflow_with(text, callers_return, (void *)marker);
  for (long i = 0; i < count; ++i)
    rest[i] = kept[i];
}

NOINLINE int callee() { return OPAQUE(0); }

NOINLINE int victim_tail() {
  {
    snug_buffer text;
    OVERFLOW(text);
  }
  [[clang::musttail]] return callee();
}

NOINLINE void victim_throw() {
  snug_buffer text;
  overflow_and_mend(text);
  throw 1;
}

NOINLINE void thrower() { throw 1; }

NOINLINE void victim_cleanup() {
  struct Cleanup {
    __attribute__((always_inline)) ~Cleanup() { opaque_call(); }
  } cleanup;
  snug_buffer text;
  overflow_and_mend(text);
  OPAQUE (&thrower)();
}

NOINLINE void victim_longjmp() {
  snug_buffer text;
  overflow_and_mend(text);
  std::longjmp(back, 1);
}

NOINLINE int caller(std::string_view how) {
  callers_return = return_slot();
  if (how == "tail")
    return victim_tail() + OPAQUE(0);
  if (setjmp(back))
    return 0;
  try {
    OPAQUE(how == "throw"     ? victim_throw
           : how == "cleanup" ? victim_cleanup
                              : victim_longjmp)
    ();
  } catch (int) {
    return 0;
  }
  return 1;
}

int main(int argc, char **argv) { _exit(caller(argv[argc - 1])); }
