// The size of a buffer decides where in a cache line it starts, and a cookie
// shifts that. The number is its bytes beyond the first 32.

#include "measure.h"

#include <immintrin.h>

// The compiler aligns a buffer to 16 bytes, and these stores like 32.
__attribute__((noinline, aligned(64), target("avx"))) static void
store_often(char *buffer) {
  for (int time = 0; time < 64; time++) {
    _mm256_storeu_si256(reinterpret_cast<__m256i *>(buffer), __m256i());
    ESCAPE(buffer);
  }
}

template <int Bytes> struct Storing {
  static void run() {
    char buffer[32 + Bytes];
    store_often(buffer);
  }
};

Function choose(std::string_view, int bytes) {
  return find<Storing, 8, 16>(bytes);
}
