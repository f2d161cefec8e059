// A program for gdb to look at, and for the C++ library to throw through.
#include <iostream>
#include <stdexcept>

struct Walker {
  ~Walker() { std::cout << "leaving\n"; }
};

__attribute__((noinline)) static void descend(int depth) {
  Walker walker;
  if (depth == 0)
    throw std::runtime_error("at the bottom");
  descend(depth - 1);
}

int main() {
  try {
    descend(3);
  } catch (const std::exception &error) {
    std::cout << "caught " << error.what() << '\n';
  }
}
