// A pointer to a member function is overwritten while a callee has saved its
// register, on its way to a call or to the caller.
// RUN: CASES='passed returned' each-level stops %t %s -O2
#include "handlers.h"
#include "intruder.h"

struct Shape {
  NOINLINE int area() { return OPAQUE(1); }
  NOINLINE int evil() { return marker(), 0; }
};
using Member = int (Shape::*)();

static uintptr_t addressOf(Member Pointer) noexcept { return peek(&Pointer); }
static uintptr_t Good = addressOf(&Shape::area), Evil = addressOf(&Shape::evil);

NOINLINE int call(Member Pointer) { return (Shape().*Pointer)(); }

NOINLINE int victimPassed(Member Pointer) {
  replace_saved(Good, Evil);
  return call(Pointer);
}

NOINLINE Member victimReturned(Member Pointer) {
  replace_saved(Good, Evil);
  return Pointer;
}

int main(int Count, char **Arguments) {
  static Member volatile Chosen = &Shape::area;
  return *Arguments[Count - 1] == 'p' ? victimPassed(Chosen)
                                      : call(victimReturned(Chosen));
}
