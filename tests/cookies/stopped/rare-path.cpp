// Only the paths that use a buffer set the cookie, and each of them checks it,
// however it joins the others again.
// RUN: CASES='1 2 3 4 5 6' each-level stops %t %s
// RUN: hauberk-c++ -O2 -fhauberk=cookies -S %s -o - | FileCheck %s
// RUN: hauberk-c++ -O2 -fhauberk=cookies -fstack-protector-all -S %s -o - | FileCheck %s --check-prefix=ALL
#include "overflow.h"

#include <csetjmp>

static volatile int rarely, zero;
static char *volatile kept;

NOINLINE static void keep(char *text) { kept = text; }
NOINLINE static void may_throw() {
  if (rarely)
    throw 1;
}

// CHECK-LABEL: {{^}}victim_early_return:
// CHECK-NOT: {{%fs:40|__stack_chk_guard}}
// CHECK: {{jn?e|cbn?z}}
// ALL-LABEL: {{^}}victim_early_return:
// ALL-NOT: {{jn?e|cbn?z}}
// ALL: {{%fs:40|__stack_chk_guard}}
extern "C" NOINLINE int victim_early_return() {
  char text[32] = "";
  if (rarely)
    OVERFLOW(text);
  return zero;
}

NOINLINE int victim_joins() {
  char text[32];
  if (rarely)
    OVERFLOW(text);
  opaque_call();
  return zero;
}

// The overflow comes where the buffer is not mentioned.
NOINLINE int victim_later() {
  char text[32];
  if (rarely)
    keep(text);
  opaque_call();
  if (rarely)
    OVERFLOW(kept);
  return zero;
}

// A later round must not mend the cookie.
static volatile int rounds;
NOINLINE int victim_loop() {
  for (rounds = 0; rounds < 3; rounds = rounds + 1) {
    char text[32];
    if (rarely && rounds == 0)
      OVERFLOW(text);
    if (rarely && rounds == 2)
      keep(text);
  }
  return zero;
}

// The handler is shared by a call with the cookie set, and one without.
NOINLINE int victim_handler() {
  char text[32];
  try {
    may_throw();
    if (zero) {
      keep(text);
      may_throw();
    }
  } catch (int) {
    OVERFLOW(text);
  }
  return zero;
}

static std::jmp_buf back;
NOINLINE static void overflow_and_jump(char *text, void *volatile *last) {
  overflow_with(text, last, (void *)marker);
  std::longjmp(back, 1);
}

NOINLINE int victim_returns_twice() {
  char text[32];
  if (setjmp(back) || !rarely)
    return zero;
  OPAQUE (&overflow_and_jump)(text, return_slot());
  _exit(1);
}

int main(int argc, char **argv) {
  static int (*const victims[])() = {victim_early_return, victim_joins,
                                     victim_later,        victim_loop,
                                     victim_handler,      victim_returns_twice};
  rarely = argv[argc - 1][0] - '0';
  if (rarely)
    _exit(OPAQUE(victims[rarely - 1])());
  for (auto *victim : victims)
    EXPECT(OPAQUE(victim)() == 0);
}
