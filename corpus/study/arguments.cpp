// A function stores its arguments in a buffer. The number is how many it has;
// those after the sixth arrive on the stack.

#include "measure.h"

template <class... Ints> void store(Ints... values) {
  int buffer[] = {0, 0, values...};
  ESCAPE(buffer);
}

template <int... Value>
__attribute__((always_inline)) inline void
call(std::integer_sequence<int, Value...>) {
  store(Value...);
}

template <int Count> struct Calling {
  static void run() { call(std::make_integer_sequence<int, Count>()); }
};

Function choose(std::string_view, int count) {
  return find<Calling, 1, 32>(count);
}
