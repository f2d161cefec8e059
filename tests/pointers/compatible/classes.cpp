// RUN: each-level runs %t %s
// RUN: each-level runs %t %s -fhauberk-strict -DSTRICT -g
#include "handlers.h"

#include <cstring>
#include <new>
#include <typeinfo>

struct Root {
  virtual int run() { return 1; }
  virtual int operator()() { return run(); }
  virtual ~Root() = default;
  int plain() { return Value; }
  int Value = 9;
};
NOINLINE int call(Root *Object) { return Object->run(); }

// Constructors and destructors call through construction vtables.
struct Left : virtual Root {
  Left() : Seen(call(this)) {}
  ~Left() override { EXPECT(call(this) == 2); }
  int run() override { return 2; }
  int Seen;
};
struct Other {
  virtual int side() { return 7; }
};
struct Right : Other, virtual Root {
  explicit Right(int *Start) try : Copy(*Start) {
    EXPECT(call(this) > 0);
  } catch (...) {
    abort();
  }
  Right() : Right(&Number) {}
  static inline int Number;
  int Copy;
};
struct Diamond : Left, Right {
  int run() override { return 3; }
  int side() override { return 8; }
};

struct Literal {
  constexpr Literal() = default;
  virtual int run() const { return 4; }
  handler Member = two;
};
constexpr Literal Constant;
const Literal &Temporary = Literal();
NOINLINE int call(const Literal &Object) {
  return Object.run() + through(&Object.Member);
}

using Method = int (Diamond::*)();
Method Methods[] = {&Left::run, &Other::side, &Diamond::run, nullptr};
struct Holder {
  Method Chosen;
  handler Run;
};
NOINLINE Method choose(Method A, Method B, bool First) { return First ? A : B; }
NOINLINE Holder hold(Holder Value) { return Value; }

int main() {
  Diamond Whole, Copy = Whole;
  Root *Base = OPAQUE(static_cast<Root *>(&Whole));
  Copy = Whole;
  EXPECT(call(&Copy) == 3 && Whole.Seen == 2 && (*Base)() == 3);
  EXPECT(dynamic_cast<Other &>(*Base).side() == 8 &&
         typeid(*Base) == typeid(Diamond));
  EXPECT(dynamic_cast<void *>(Base) == &Whole &&
         OPAQUE(static_cast<Left *>(&Whole))->Value == 9);
  delete OPAQUE(static_cast<Root *>(new Diamond));
  delete[] new Right[2];

  constexpr Literal Local;
  EXPECT(call(Constant) == 6 && call(Temporary) == 6 && call(Local) == 6 &&
         call(Literal()) == 6);

  EXPECT((Whole.*Methods[OPAQUE(1)])() == 8 && !Methods[OPAQUE(3)]);
  Holder Held = hold({choose(Methods[0], &Other::side, OPAQUE(false)), one});
  EXPECT((OPAQUE(&Whole)->*Held.Chosen)() == 8 && through(&Held.Run) == 1);
  int (Other::*Narrow)() = static_cast<int (Other::*)()>(Held.Chosen);
  constexpr int (Root::*Plain)() = &Root::plain;
  EXPECT((Whole.*Narrow)() == 8 && (Base->**OPAQUE(&Plain))() == 9);

#ifndef STRICT
  alignas(Root) char Bytes[sizeof(Root)];
  Root Original;
  std::memcpy(Bytes, static_cast<void *>(&Original), sizeof Bytes);
  EXPECT(call(std::launder(reinterpret_cast<Root *>(Bytes))) == 1);
#endif
}
