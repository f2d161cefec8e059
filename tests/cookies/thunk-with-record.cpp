// A thunk passes on a record that it was given by value.
// RUN: env WITH=light AUDITED=cookies each-level runs %t %s
#include "testing.h"

struct Large {
  long Words[3];
};
struct First {
  virtual void other() {}
};
struct Second {
  virtual long middle(Large) = 0;
};
struct Both : First, Second {
  NOINLINE long middle(Large Given) override {
    puts("called");
    return Given.Words[1];
  }
};

int main() {
  Both Object;
  EXPECT(OPAQUE(static_cast<Second *>(&Object))->middle({{1, 42, 3}}) == 42);
}
