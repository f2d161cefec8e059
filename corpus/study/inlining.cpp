// An optimised loop calls a function that has a buffer. If a cookie kept the
// compiler from harmful inlining, it would gain where the compiler may choose.
// The number is the buffer's size in bytes.

#include "measure.h"

#include <cstring>

template <int Bytes> __attribute__((always_inline)) inline void use(int value) {
  char buffer[Bytes];
  memset(buffer, value, Bytes);
  ESCAPE(buffer);
}

template <int Bytes> static void chosen(int value) { use<Bytes>(value); }

template <int Bytes> __attribute__((noinline)) static void called(int value) {
  use<Bytes>(value);
}

template <void Body(int)> struct Loop {
  static void run() {
    for (int value = 0; value < 64; value++)
      Body(value);
  }
};

template <int Bytes> using Chosen = Loop<chosen<Bytes>>;
template <int Bytes> using Called = Loop<called<Bytes>>;

Function choose(std::string_view kind, int bytes) {
  return kind == "chosen" ? find<Chosen, 16, 16>(bytes)
                          : find<Called, 16, 16>(bytes);
}
