// The random choices for one function.

#ifndef HAUBERK_DIVERSIFY_RANDOM_H
#define HAUBERK_DIVERSIFY_RANDOM_H

#include "common/Settings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SipHash.h"

#include <random>

namespace hauberk::diversify {

enum class Purpose : uint8_t { Place, Body };

/// A keyed hash of the function's name, so one function's choices tell nothing
/// of another's. Empty if the function is not to be diversified.
inline std::optional<uint64_t> digest(const llvm::Function &F, Purpose For) {
  std::optional<Settings> S = Settings::of(F);
  if (!S || !(S->applied() & Diversify))
    return std::nullopt;
  uint8_t Key[16] = {static_cast<uint8_t>(For)}, Result[8];
  llvm::support::endian::write64le(Key + sizeof(Result), S->Seed);
  llvm::getSipHash_2_4_64(llvm::arrayRefFromStringRef(F.getName()), Key,
                          Result);
  return llvm::support::endian::read64le(Result);
}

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

} // namespace hauberk::diversify

#endif
