// What reads a vtable without calling through it is checked too. So is a class
// of the standard library, though any true vtable of a fitting class will do.
// RUN: CASES='cast id base fake unfit' each-level stops %t %s
#include "intruder.h"

#include <exception>
#include <typeinfo>

struct Base {
  virtual ~Base() = default;
  long Which = 0;
};
struct Derived : Base {};
struct Near : virtual Base {};
struct Far : Near {
  long Padding[4] = {};
};
struct NoException {
  virtual void first() { marker(); }
  virtual void second() { marker(); }
  virtual void third() { marker(); }
};

NOINLINE void victim(char How, Base *Object, Near *Part,
                     std::exception *Error) {
  if (How == 'c'   ? dynamic_cast<Derived *>(Object) != nullptr
      : How == 'i' ? typeid(*Object) == typeid(Derived)
      : How == 'b'
          ? (char *)static_cast<Base *>(Part) > (char *)Part + sizeof(Near)
          : !Error->what())
    marker();
}

int main(int Count, char **Words) {
  char How = Words[Count - 1][0];
  static Base Object;
  static Derived Other;
  static Near Part;
  static Far Whole;
  static std::exception Error;
  static NoException Unfit;
  static uintptr_t Fake[5];
  corrupt('o', &Object, &Other);
  corrupt('o', &Part, &Whole);
  // The fake has the true type_info in front.
  poke(&Fake[1], uintptr_t(&typeid(std::exception)));
  poke(&Fake[4], peek(reinterpret_cast<void *>(peek(&Unfit))));
  poke(&Error, How == 'f' ? uintptr_t(&Fake[2]) : peek(&Unfit));
  victim(How, &Object, &Part, &Error);
  return 1;
}
