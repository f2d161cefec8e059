// Prints the cycles that one call of some kind takes, in a loop of such calls.
// All kinds reach the same small body, and each loads its pointer anew.

#include "cycles.h"

#include <cstdio>
#include <string_view>

// It hides the object's type and contents from the optimiser, also under LTO.
template <typename Type> static Type *opaque(Type *object) {
  __asm__ volatile("" : "+r"(object) : : "memory");
  return object;
}

static volatile long sink;

__attribute__((always_inline)) static inline long step(long value) {
  sink = value;
  __asm__ volatile("" : "+r"(value));
  return value + 1;
}

#define CALLEE ALIGNED __attribute__((noinline))

CALLEE static long function(long value) { return step(value); }

struct Counter {
  virtual ~Counter() = default;
  virtual long overridden(long value) = 0;
  CALLEE long method(long value) { return step(value); }

  long (*pointer)(long) = function;
  long (Counter::*member)(long) = &Counter::method;
};

// With only one implementation, LTO could make the virtual call direct.
template <int number> struct Implementation : Counter {
  CALLEE long overridden(long value) override { return step(value + number); }
};

static Implementation<0> timed;
static Implementation<1> other;

enum class Kind : char { Direct, Pointer, Member, Virtual };

template <Kind kind> ALIGNED static long count() {
  long count = 0;
#pragma clang loop unroll(disable)
  for (int call = 0; call < CALLS; call++) {
    auto *counter = opaque<Counter>(&timed);
    if constexpr (kind == Kind::Direct)
      count = function(count);
    else if constexpr (kind == Kind::Pointer)
      count = counter->pointer(count);
    else if constexpr (kind == Kind::Member)
      count = (counter->*counter->member)(count);
    else
      count = counter->overridden(count);
  }
  return count;
}

int main(int argc, char **argv) {
  opaque(&other);
  const std::string_view kind = argc == 2 ? argv[1] : "";
  if (kind == "direct") {
    print_cycles_per_call(count<Kind::Direct>);
  } else if (kind == "pointer") {
    print_cycles_per_call(count<Kind::Pointer>);
  } else if (kind == "member") {
    print_cycles_per_call(count<Kind::Member>);
  } else if (kind == "virtual") {
    print_cycles_per_call(count<Kind::Virtual>);
  } else {
    std::puts("usage: kinds direct|pointer|member|virtual");
    return 2;
  }
  return 0;
}
