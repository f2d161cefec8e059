// A lambda's capture, the three pointers of a std::function, and a coroutine's
// frame: its two own pointers, and a local that lives there.
// RUN: for level in -O2 %if thorough %{ -O0 '-O2 -flto' '-O2 -flto=thin' %}; do \
// RUN:   hauberk-c++ -std=c++20 -fhauberk-verify $level %s -o %t || exit; \
// RUN:   clang++ -std=c++20 -fuse-ld=lld $level %s -o %t.plain || exit; \
// RUN:   for case in {A..G}{o,s,e,l}; do \
// RUN:     stopped %t $case && diverted %t.plain $case || { echo $level $case; exit 1; }; \
// RUN:   done; \
// RUN: done
// RUN: hosted %t hauberk-c++ -std=c++20 -O2 %s
// RUN: for case in {A..G}{o,s,e,l}; do stopped %t $case || exit; done
#include "handlers.h"
#include "intruder.h"

#include <coroutine>
#include <functional>
#include <malloc.h>

struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> Handle;
};

struct Loud {
  Loud() = default;
  Loud(const Loud &) = default;
  ~Loud() {
    if (Armed)
      marker();
  }
  int operator()(int) const { return marker(), 0; }
  static inline bool Armed;
};

NOINLINE Task harmless(handler Run) {
  Run(0);
  co_return;
}
NOINLINE Task harmful(Loud) {
  marker();
  co_return;
}

handler Other = evil;

static uintptr_t *wordsOf(void *Object) {
  return static_cast<uintptr_t *>(Object);
}

int main(int Count, char **Words) {
  char Which = Words[Count - 1][0], How = Words[Count - 1][1];
  auto Lambda = [Run = OPAQUE(&one)] { return Run(0); };
  std::function<int(int)> Function = one, Harmful = Loud();
  Task Good = harmless(one), Bad = harmful({});
  uintptr_t *Frame = wordsOf(Good.Handle.address());
  Loud::Armed = true;
  if (Which == 'A') {
    corrupt(How, &Lambda, &Other);
    Lambda();
  } else if (Which == 'B') {
    corrupt(How, &Function, &Other);
    Function(0);
  } else if (Which == 'C') {
    corrupt(How, wordsOf(&Function) + 3, wordsOf(&Harmful) + 3);
    Function(0);
  } else if (Which == 'D') {
    poke(&Function, peek(&Harmful));
    corrupt(How, wordsOf(&Function) + 2, wordsOf(&Harmful) + 2);
    Function = nullptr;
  } else if (Which == 'E') {
    corrupt(How, Frame, Bad.Handle.address());
    Good.Handle.resume();
  } else if (Which == 'F') {
    corrupt(How, Frame + 1, wordsOf(Bad.Handle.address()) + 1);
    Good.Handle.destroy();
  } else {
    // The frame may have the parameter and a copy of it.
    uintptr_t Wanted = peek(&Lambda);
    for (size_t I = 0; I < malloc_usable_size(Frame) / sizeof *Frame; ++I)
      if (peek(Frame + I) == Wanted) {
        Other = evil;
        corrupt(How, Frame + I, &Other);
      }
    Good.Handle.resume();
  }
  _exit(1);
}
