// RUN: each-level runs %t %s
#include "testing.h"

#include <stdexcept>
#include <string>
#include <vector>

struct Loud {
  int Depth;
  ~Loud() { printf("leaving %d\n", Depth); }
};

NOINLINE int descend(int Depth, bool Fail) {
  Loud Guard{Depth};
  if (Depth == 0)
    return Fail ? std::vector<int>().at(1) : 0;
  if (Depth != 3)
    return 1 + descend(Depth - 1, Fail);
  try {
    return 1 + descend(Depth - 1, Fail);
  } catch (const std::out_of_range &) {
    std::throw_with_nested(std::runtime_error("again"));
  }
}

NOINLINE std::string attempt(int Depth, bool Fail) {
  if (Depth < 0)
    return {};
  try {
    return std::to_string(descend(Depth, Fail));
  } catch (const std::runtime_error &Error) {
    return Error.what();
  }
}

int main() {
  EXPECT(attempt(-1, false).empty());
  EXPECT(attempt(5, false) == "5");
  EXPECT(attempt(5, true) == "again");
}
