// Tasks that await each other, with pointers in parameters, locals and results.
// RUN: each-level runs %t %s
#include "handlers.h"

#include <coroutine>

struct Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct Finish : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle Own) noexcept {
      return Own.promise().Next;
    }
  };
  struct promise_type {
    Task get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void return_value(small Value) { Result = Value; }
    void unhandled_exception() { abort(); }
    std::coroutine_handle<> Next = std::noop_coroutine();
    small Result{};
  };
  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> Waiting) {
    Own.promise().Next = Waiting;
    return Own;
  }
  small await_resume() { return Own.promise().Result; }
  Handle Own;
};

NOINLINE Task inner(small Value) { co_return Value; }

NOINLINE Task outer(big Large, handler Run) {
  handler Kept = Run;
  small Result = co_await inner({42, Large.run});
  Result.key += through(&Kept);
  co_return Result;
}

int main() {
  Task Work = outer({{}, two}, one);
  Work.Own.resume();
  small Result = Work.await_resume();
  EXPECT(Work.Own.done() && Result.key == 43 && through(&Result.run) == 2);
  Work.Own.destroy();
}
