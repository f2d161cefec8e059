// A table fills every way of half the sets of the first-level cache. A buffer
// whose first word falls into such a set evicts the table at each call, and a
// cookie may move it in or out. The number is the buffer's size in bytes.

#include "measure.h"

// The cache of AMD's Zen 2 to 4 and of Intel's Haswell to Comet Lake.
constexpr int LINE = 64, SETS = 64, WAYS = 8;

alignas(LINE *SETS) static volatile char table[WAYS][SETS][LINE];

// Reads the table's lines in the even set at or below the word. Each read waits
// for the one before, so a miss costs its whole latency.
__attribute__((noinline, aligned(64))) static void
contend(volatile char *word) {
  auto set = reinterpret_cast<unsigned long>(word) / LINE % SETS & ~1UL;
  unsigned char zero = 0;
  for (int time = 0; time < 16; time++) {
    word[zero] = 0;
    for (auto &way : table)
      zero = way[set][zero];
  }
}

template <int Bytes> struct Contending {
  static void run() {
    char buffer[Bytes];
    contend(buffer);
  }
};

Function choose(std::string_view, int bytes) {
  // Pages that were never written would all be the same page of zeros.
  for (auto &way : table)
    way[0][0] = 0;
  return find<Contending, 8, 32>(bytes);
}
