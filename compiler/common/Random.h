// Random choices that a seed repeats on any machine.

#ifndef HAUBERK_COMMON_RANDOM_H
#define HAUBERK_COMMON_RANDOM_H

#include "llvm/ADT/STLExtras.h"

#include <random>

namespace hauberk {

/// The standard fixes the engine's output, but not that of its distributions.
class Random {
public:
  explicit Random(uint64_t Seed) : Engine(Seed) {}

  unsigned between(unsigned Least, unsigned Most) {
    return Least + Engine() % (Most - Least + 1);
  }
  bool oneIn(unsigned Count) { return between(1, Count) == 1; }
  template <typename Range> auto pick(const Range &From) {
    return From[between(0, std::size(From) - 1)];
  }
  template <typename Range> void shuffle(Range &&Items) {
    llvm::shuffle(Items.begin(), Items.end(), Engine);
  }

private:
  std::mt19937_64 Engine;
};

} // namespace hauberk

#endif
