// The less common ways to load a pointer, and constants that must lend nothing.
// RUN: CASES="$(echo {A..K})" each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

#pragma clang diagnostic ignored "-Wvla-cxx-extension"

handler Good = one, Bad = one, Other = evil;
small BadRecord{1, one};
struct Refers {
  handler &Slot;
};
constexpr Refers Reference{Bad};
// Without the null, clang 23 would call each function of the table directly.
constexpr handler Table[] = {one, two, nullptr};

NOINLINE int withConstants(int Index) {
  constexpr small Local[] = {{1, one}, {2, evil}};
  return through(&Local[Index].run) + Local[Index].run(0);
}

NOINLINE int victim(char Way) {
  corrupt('o', &Bad, &Other);
  corrupt('o', &BadRecord.run, &Other);
  bool Yes = withConstants(OPAQUE(0));
  switch (Way) {
  case 'A':
    return (Yes ? Bad : Good)(0);
  case 'B':
    Good = !Yes ? Good : Yes ? Bad : Table[0];
    return Good(0);
  case 'C':
    return (opaque_call(), Bad)(0);
  case 'D':
    return Reference.Slot(0);
  case 'E':
    return Table[OPAQUE(intptr_t(&Bad) - intptr_t(Table)) / 8](0);
  case 'F': {
    volatile char Array[Bad(1)];
    return Array[0] = 0, 1;
  }
  case 'G':
    return __builtin_bit_cast(handler, Bad)(0);
  case 'H':
    return __builtin_bit_cast(small, BadRecord).run(0);
  case 'I':
    try {
      throw small(BadRecord);
    } catch (small Caught) {
      return Caught.run(0);
    }
  case 'J': {
    auto [Key, Run] = BadRecord;
    return Run(int(Key));
  }
  default:
    return (Yes ? BadRecord : small{1, one}).run(0);
  }
}

int main(int Count, char **Words) { return 1 + victim(Words[Count - 1][0]); }
