// Limit: a reference to a function has no tag. Nor has a register, while a
// callee or the compiler has saved it on the stack.
// RUN: hauberk-c++ -O2 %s -o %t && diverted %t reference && diverted %t saved
#include "handlers.h"
#include "intruder.h"

handler Good = one;
void (*Other)() = marker;
struct Holder {
  int (&Run)(int);
} Held{one};

NOINLINE void overwriteSaved() {
  __asm__ volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15");
  for (int Word = -8; Word < 8 && corrupting; ++Word)
    if (return_slot()[Word] == *reinterpret_cast<void *volatile *>(&Good))
      return_slot()[Word] = *reinterpret_cast<void *volatile *>(&Other);
}

NOINLINE int keep(handler Run) {
  overwriteSaved();
  return Run(0);
}

int main(int Count, char **Words) {
  if (Words[Count - 1][0] == 's')
    return keep(Good);
  corrupt('o', &Held, &Other);
  return OPAQUE(&Held)->Run(0);
}
