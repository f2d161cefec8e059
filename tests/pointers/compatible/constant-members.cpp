// Pointers to member functions in constants that no type describes: a union that
// a constexpr constructor fills, and a template's argument.
// RUN: each-level runs %t %s
#include "testing.h"

#include <optional>

struct Shape {
  virtual int first() { return 1; }
  virtual int second() { return 2; }
  int plain() { return 3; }
} static One;
using Member = int (Shape::*)();
struct Choice {
  Member Which;
};

std::optional<Member> Table[] = {&Shape::first, &Shape::second, &Shape::plain};

NOINLINE int call(const Member *At) { return *At ? (One.**At)() : -1; }

template <Choice Given> NOINLINE int callGiven() { return call(&Given.Which); }

int main() {
  for (int Index = 0; Index < 3; ++Index)
    if (auto &Entry = Table[OPAQUE(Index)])
      EXPECT(call(&*Entry) == Index + 1);
  constexpr std::optional<Member> Fixed = &Shape::first;
  std::optional<Member> Copy = Fixed;
  EXPECT(call(&*Copy) == 1);
  EXPECT(callGiven<Choice{&Shape::second}>() == 2);
}
