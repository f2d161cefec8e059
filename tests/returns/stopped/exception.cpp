// A frame that an exception leaves is checked before its return address picks a
// landing pad.
// RUN: env CASES='0 1 2 3 4 5 6 7 8 9 10 11' each-level stops %t %s
#include "Inputs/wrong_pad.h"

#include <alloca.h>

NOINLINE void fail() {
  if (OPAQUE(1))
    throw 1;
}

NOINLINE void failWith(long A, long B, long C, long D, long E, long F, long G,
                       long H, long I) {
  if (A + B + C + D + E + F + G + H + I)
    throw 1;
}

NOINLINE void victimThatThrows() {
  CORRUPT();
  if (OPAQUE(1))
    throw 1;
}

NOINLINE void victimWithoutReturn() {
  CORRUPT();
  throw 1;
}

NOINLINE void victimOfCallee() {
  CORRUPT();
  fail();
  opaque_call();
}

NOINLINE void victimThatSignsLate() {
  if (OPAQUE(0))
    opaque_call();
  if (OPAQUE(1)) {
    opaque_call();
    CORRUPT();
  }
  if (OPAQUE(1))
    throw 1;
}

NOINLINE void victimWithArguments() {
  opaque_call();
  CORRUPT();
  failWith(OPAQUE(1), 2, 3, 4, 5, 6, 7, 8, 9);
  opaque_call();
}

NOINLINE void victimWithAlloca() {
  (void)OPAQUE(alloca(OPAQUE(100)));
  CORRUPT();
  fail();
}

NOINLINE void victimAligned() {
  alignas(128) char Local[8];
  (void)OPAQUE(&Local[0]);
  CORRUPT();
  failWith(OPAQUE(1), 2, 3, 4, 5, 6, 7, 8, 9);
}

NOINLINE void victimAlignedWithAlloca() {
  alignas(128) char Local[8];
  (void)OPAQUE(&Local[0]);
  (void)OPAQUE(alloca(OPAQUE(100)));
  CORRUPT();
  fail();
}

NOINLINE void victimThatRethrows() {
  try {
    fail();
  } catch (int) {
    CORRUPT();
    throw;
  }
}

// It runs after the search for a handler has found all frames sound.
struct Corrupting {
  void *volatile *Slot;
  NOINLINE ~Corrupting() { *Slot = first_call; }
};

NOINLINE void victimOfOwnDestructor() {
  Corrupting Local{return_slot()};
  fail();
}

NOINLINE void destroyAndFail(void *volatile *Slot) {
  Corrupting Local{Slot};
  fail();
}

NOINLINE void victimOfInnerDestructor() {
  destroyAndFail(return_slot());
  opaque_call();
}

NOINLINE void victimWithOtherHandler() {
  try {
    CORRUPT();
    fail();
  } catch (char) {
    opaque_call();
  }
}

int main(int, char **Arguments) {
  void (*const Victims[])() = {
      victimThatThrows,      victimWithoutReturn,     victimOfCallee,
      victimThatSignsLate,   victimWithArguments,     victimWithAlloca,
      victimAligned,         victimAlignedWithAlloca, victimThatRethrows,
      victimOfOwnDestructor, victimOfInnerDestructor, victimWithOtherHandler};
  try {
    call_victim(Victims[strtol(Arguments[1], nullptr, 0)]);
  } catch (int) {
    return 1;
  }
}
