// On arm64 the first word of a pointer to the first virtual function is 0, which
// must not pass for a null pointer.
// RUN: each-level stops %t %s
#include "intruder.h"
#include "testing.h"

struct Shape {
  virtual int evil() { return marker(), 0; }
  virtual int area() { return 1; }
} static One;
using Member = int (Shape::*)();

Member Slot = &Shape::area, Other = &Shape::evil;

NOINLINE int victim(Shape *Object) { return (Object->*Slot)(); }

int main() {
  poke(&Slot, peek(&Other));
  return victim(OPAQUE(&One));
}
