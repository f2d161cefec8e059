// The compiler splits a coroutine into functions that it makes itself.
// RUN: each-level runs %t %s
#include "testing.h"

#include <coroutine>

struct Counter {
  struct promise_type {
    int Value = 0;
    Counter get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int Next) {
      Value = Next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { abort(); }
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle State;
};

NOINLINE Counter count(int Limit) {
  for (int I = 1; I <= Limit; ++I) {
    opaque_call();
    co_yield I;
  }
}

int main() {
  Counter Numbers = count(OPAQUE(10));
  int Sum = 0;
  for (Numbers.State.resume(); !Numbers.State.done(); Numbers.State.resume())
    Sum += Numbers.State.promise().Value;
  Numbers.State.destroy();
  EXPECT(Sum == 55);
}
