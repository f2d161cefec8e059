// A table fills every way of half the sets of the first-level cache. A buffer
// whose first word falls into such a set evicts the table at each call, and a
// cookie may move it in or out. The number is the buffer's size in bytes.

#include "measure.h"
#include <span>
#include <unistd.h>

// On x86-64, a way of the first-level cache is as large as a page.
constexpr int LINE = 64, SETS = 64, MOST_WAYS = 16;

alignas(LINE *SETS) static volatile char lines[MOST_WAYS][SETS][LINE];
static std::span<volatile char[SETS][LINE]> table;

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
  long ways = sysconf(_SC_LEVEL1_DCACHE_ASSOC);
  if (ways < 1 || ways > MOST_WAYS)
    return nullptr;
  table = std::span(lines).first(ways);
  // Pages that were never written would all be the same page of zeros.
  for (auto &way : table)
    way[0][0] = 0;
  return find<Contending, 8, 32>(bytes);
}
