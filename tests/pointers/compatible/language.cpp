// The corners of C++ in which a pointer is stored with no assignment.
// RUN: each-level runs %t %s
#include "handlers.h"

#include <initializer_list>
#include <new>

struct Loud {
  Loud() = default;
  Loud(const Loud &) {}
  Loud &operator=(const Loud &) { return *this; }
  ~Loud() { opaque_call(); }
};

// Clang copies the middle of this in one go.
struct Mixed {
  Loud First;
  long Number = 1;
  handler Run = one, More[2] = {two, one};
  Loud Last;
};

struct Built {
  explicit Built(handler Run = two) : Run(Run), Inner{1, Run} {}
  handler Run;
  union {
    small Inner;
    char Unused;
  };
};
struct Inherits : Built {
  using Built::Built;
};

constexpr handler pick(bool First) noexcept {
  handler Both[] = {one, two};
  return Both[!First];
}
consteval small always() { return {1, two}; }
template <handler Run> int viaTemplate() {
  handler Kept = Run;
  return Run(0) + through(&Kept) + small{1, one}.run(0);
}
template <typename T> struct Keeper {
  static inline handler Run = pick(sizeof(T) == 1);
  constexpr handler get() const { return Own; }
  handler Own = one;
};
template struct Keeper<char>;
static_assert(Keeper<char>().get() == one && pick(false) == two);

NOINLINE handler opaque() noexcept { return two; }
NOINLINE int byReference(const handler &Run) { return through(&Run); }
NOINLINE int viaFunctionReference(int (&Run)(int)) { return byReference(Run); }
NOINLINE handler withCleanup(small *From) {
  Loud Guard;
  if (!From)
    return nullptr;
  return Loud(), From->run;
}

handler Dynamic = opaque();
small Folded = {long(&Dynamic), one};
std::initializer_list<handler> List = {one, two};

int main() {
  Mixed A, B = A, C;
  A.More[1] = two;
  C = A;
  EXPECT(through(&B.Run) == 1 && through(&B.More[0]) == 2 &&
         through(&C.More[1]) == 2);
  Inherits D(one);
  Built E;
  EXPECT(through(&D.Inner.run) == 1 && through(&E.Run) == 2);

  constexpr handler Constant = pick(true);
  constexpr small Table[] = {{1, Constant}, always()};
  small Immediate = always(), FromTable = Table[1];
  static handler Lazy = opaque();
  EXPECT(byReference(Constant) == 1 && Table[OPAQUE(1)].run(0) == 2);
  EXPECT(through(&Immediate.run) == 2 && through(&FromTable.run) == 2 &&
         through(&Lazy) == 2);
  EXPECT(byReference(pick(OPAQUE(false))) == 2 &&
         viaFunctionReference(one) == 1);
  EXPECT(viaTemplate<one>() == 3 && viaTemplate<two>() == 5);
  EXPECT(through(&Keeper<char>::Run) == 1 && through(&Keeper<long>::Run) == 2);
  EXPECT(through(&Dynamic) == 2 && through(&Folded.run) == 1 &&
         through(List.begin() + 1) == 2);
  EXPECT(byReference(withCleanup(&Folded)) == 1);

  auto [Key, Bound] = Folded;
  handler Array[] = {one, two};
  auto Lambda = [Array, Copy = Folded, Run = Bound](auto Zero) {
    return through(&Array[1]) + through(&Copy.run) + Run(Zero);
  };
  auto Again = Lambda;
  handler Converted = [](int) { return 6; };
  EXPECT(Again(0) == 4 && through(&Converted) == 6 && Key);
  for (handler Each : {one, two})
    EXPECT(byReference(Each));
  static auto *Heap = new handler[3]{one, two};
  EXPECT(through(Heap + 1) == 2 && through(new (Heap) handler(two)) == 2);

  try {
    throw small{1, two};
  } catch (small Caught) { // NOLINT(bugprone-*,performance-*)
    EXPECT(through(&Caught.run) == 2);
  }
  try {
    throw &one;
  } catch (handler Caught) {
    EXPECT(through(&Caught) == 1);
  }
}
