// A record that the program gets untyped stays closed, however it makes one.
// RUN: CASES='parentheses constant default null' each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

template <int> struct Record {
  handler Run;
};
struct Defaulted {
  handler Run = one;
};
consteval Record<1> constant() { return {one}; }
handler Other = evil;

template <typename T> NOINLINE int victim(void *Object) {
  corrupt('o', Object, static_cast<void *>(&Other));
  return static_cast<T *>(Object)->Run(0);
}

int main(int Count, char **Arguments) {
  Record<0> Listed(one);
  Record<1> Computed = constant();
  Defaulted Plain;
  Record<2> Unused;
  Unused.Run = nullptr;
  char How = *Arguments[Count - 1];
  return How == 'p'   ? victim<Record<0>>(&Listed)
         : How == 'n' ? victim<Record<2>>(&Unused)
         : How == 'c' ? victim<Record<1>>(&Computed)
                      : victim<Defaulted>(&Plain);
}
