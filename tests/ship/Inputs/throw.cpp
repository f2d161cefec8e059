// Throws through a virtual call.

#include <cstdio>

namespace {
struct Task {
  virtual ~Task() = default;
  virtual void run() { throw 1; }
};
} // namespace

int main() {
  Task task;
  Task *volatile pointer = &task;
  try {
    pointer->run();
  } catch (int) {
    std::puts("caught");
  }
}
