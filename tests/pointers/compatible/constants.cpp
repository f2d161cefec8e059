// Constants that clang keeps in objects of its own, or in none.
// RUN: each-level runs %t %s
#include "handlers.h"

#include <optional>

struct Class {
  int first() { return 1; }
  int second() { return 2; }
  static inline thread_local handler PerThread = two;
};
int (Class::*Variable)() = &Class::second;
constexpr auto Global = &Class::first;
thread_local auto [Key, Bound] = small{1, one};

template <small Argument> int viaArgument() { return through(&Argument.run); }

int main() {
  constexpr auto Constant = &Class::first;
  constexpr small Record{1, two}, Table[] = {{1, one}, Record};
  constexpr std::optional<handler> Maybe = one;
  Class Object;
  small Other{1, one};
  for (int I = 0; I < OPAQUE(2); ++I) {
    auto Chosen = I ? Variable : OPAQUE(0) ? Constant : Global;
    const small &Named = Other;
    small Copy = I ? Record : Named;
    auto ByValue = [](int Index) {
      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses the constants
      return Table[Index].run(0) + Record.run(0);
    };
    EXPECT((Object.*Chosen)() == 1 + I && through(&Copy.run) == 1 + I &&
           ByValue(I) == 3 + I);
  }
  EXPECT(Maybe.value_or(two)(0) == 1 && viaArgument<Record>() == 2);
  EXPECT(OPAQUE(&Object)->PerThread(0) == 2 && Bound(0) == Key);
}
