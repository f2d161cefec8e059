// The first word, as an address or as a vtable offset, and the second, which
// adjusts `this`. Each is called (c), copied (y) or passed on (p).
// RUN: CASES="$(echo {o,s,e,l,v,a}{c,y,p})" each-level stops %t %s
#include "intruder.h"

struct Class {
  virtual int first() { return 1; }
  virtual int second() { return marker(), 0; }
  int good() { return IsOther ? marker(), 0 : 1; }
  int evil() { return marker(), 0; }
  bool IsOther = false;
};
using Method = int (Class::*)();

Method Plain = &Class::good, Evil = &Class::evil, Copy;
Class Objects[2];

NOINLINE int take(Method Chosen) { return (Objects[0].*Chosen)(); }

NOINLINE int victim(char How, char Use) {
  Method Virtual = &Class::second;
  Objects[1].IsOther = true;
  poke(reinterpret_cast<uintptr_t *>(&Plain) + 1,
       MEMBER_ADJUSTMENT(How == 'a' ? sizeof(Class) : 0, How == 'v'));
  if (How != 'a')
    corrupt(How, &Plain, How == 'v' ? &Virtual : &Evil);
  if (Use == 'p')
    return take(Plain);
  if (Use == 'c')
    return (Objects[0].*Plain)();
  Copy = Plain;
  opaque_call();
  return (Objects[0].*Copy)();
}

int main(int Count, char **Words) {
  return 1 + victim(Words[Count - 1][0], Words[Count - 1][1]);
}
