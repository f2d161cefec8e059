// A pointer to a member function becomes an offset that leads out of the
// vtable, and is passed in a record with too many pointers for inline checks.
// RUN: each-level stops %t %s
#include "intruder.h"

struct Shape {
  virtual void draw() {}
} Object;

struct Many {
  void (Shape::*Actions[12])();
} Table{{&Shape::draw}};

NOINLINE void victim(Many Given) { (Object.*Given.Actions[0])(); }

int main() {
  static auto *Cell = new uintptr_t(ADDRESS_OF(marker));
  poke(&Table, VIRTUAL_MEMBER(uintptr_t(Cell) - peek(&Object)));
  victim(Table);
  return 1;
}
