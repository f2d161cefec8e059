// Each case is a use of a vtable pointer, and a way to corrupt it: those of
// intruder.h, a writable fake (f), or a true object of another hierarchy (h).
// RUN: CASES="$(echo {A..G}{o,s,e,f} Ah Dh Hh)" each-level stops %t %s
#include "intruder.h"

struct Base {
  virtual int run() { return 1; }
  virtual ~Base() = default;
};
struct Evil : Base {
  int run() override { return marker(), 0; }
  ~Evil() override { marker(); }
};
struct Unrelated {
  virtual int run() { return marker(), 0; }
  virtual ~Unrelated() { marker(); }
};
struct Front {
  virtual void other() {}
};
template <typename T> struct Second : Front, T {};
template <typename T> struct Shared : virtual T {
  long Padding = 0;
};
struct Told : Unrelated {
  Told(void *) {}
};
// Clang sets its vtable pointer twice, since its base's initialiser uses `this`.
struct Twice : Told {
  Twice() : Told(this) {}
};

constinit Base Global;
thread_local Base Local;

NOINLINE int victimCall(Base *Object) { return Object->run(); }
NOINLINE int victimDelete(Base *Object) {
  delete Object;
  return 1;
}
NOINLINE int victimMember(Base *Object, int (Base::*Method)()) {
  return (Object->*Method)();
}

int main(int Count, char **Words) {
  char Use = Words[Count - 1][0], How = Words[Count - 1][1];
  static Base *Object, *Other;
  Object = new Base, Other = new Evil;
  if (Use == 'B')
    Object = &Global;
  if (Use == 'C')
    Object = &Local;
  if (Use == 'F')
    Object = new Second<Base>;
  if (Use == 'G')
    Object = new Shared<Base>;

  static uintptr_t Fake[8], FakeAddress = uintptr_t(Fake);
  for (int I = 0; I < 3; ++I)
    poke(&Fake[I], peek(reinterpret_cast<uintptr_t *>(peek(Other))));
  if (How == 'h')
    Object = reinterpret_cast<Base *>(Use == 'H' ? new Twice : new Unrelated);
  else
    corrupt(How, Object,
            How == 'f' ? static_cast<void *>(&FakeAddress) : Other);

  if (Use == 'D')
    return victimDelete(Object);
  return Use == 'E' ? victimMember(Object, &Base::run) : victimCall(Object);
}
