// A change of type keeps a valid pointer valid, and a corrupt one corrupt.
// RUN: CASES="$(echo {u,p,r,b,m}o)" each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

using Wide = long (*)(int);

handler Slot = one, Other = evil;

NOINLINE long victim(char How) {
  union {
    handler In;
    Wide Out;
  } Pun;
  switch (How) {
  case 'u':
    Pun.In = Slot;
    return Pun.Out(0);
  case 'p':
    return (*reinterpret_cast<Wide *>(&Slot))(0);
  case 'r':
    return reinterpret_cast<Wide &>(Slot)(0);
  case 'b':
    return __builtin_bit_cast(Wide, Slot)(0);
  default:
    Wide Copy = nullptr;
    memcpy(static_cast<void *>(&Copy), static_cast<void *>(&Slot), sizeof Copy);
    return Copy(0);
  }
}

int main(int Count, char **Arguments) {
  const char *Case = Arguments[Count - 1];
  corrupt(Case[1], &Slot, &Other);
  return static_cast<int>(victim(Case[0])) - 1;
}
