// A set of byte offsets within an object.

#ifndef HAUBERK_ZERO_BYTES_H
#define HAUBERK_ZERO_BYTES_H

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cstdint>

namespace hauberk::zero {

class Bytes {
public:
  /// Stands for "without end". Sums of a few such offsets do not overflow.
  static constexpr int64_t Far = int64_t(1) << 60;

  static int64_t clamp(int64_t Offset) { return std::clamp(Offset, -Far, Far); }

  Bytes() = default;
  Bytes(int64_t From, int64_t To) {
    if (clamp(From) < clamp(To))
      Bounds = {clamp(From), clamp(To)};
  }
  static Bytes all() { return {-Far, Far}; }

  bool empty() const { return Bounds.empty(); }
  size_t runs() const { return Bounds.size() / 2; }
  std::pair<int64_t, int64_t> run(size_t Index) const {
    return {Bounds[2 * Index], Bounds[2 * Index + 1]};
  }
  int64_t from() const { return Bounds.front(); }
  int64_t to() const { return Bounds.back(); }

  bool operator==(const Bytes &Other) const { return Bounds == Other.Bounds; }
  Bytes operator|(const Bytes &Other) const {
    return combine(Other, [](bool A, bool B) { return A || B; });
  }
  Bytes operator&(const Bytes &Other) const {
    return combine(Other, [](bool A, bool B) { return A && B; });
  }
  Bytes operator-(const Bytes &Other) const {
    return combine(Other, [](bool A, bool B) { return A && !B; });
  }

  Bytes shifted(int64_t By) const {
    auto Move = [&](int64_t Bound) {
      return std::abs(Bound) == Far ? Bound : Bound + clamp(By);
    };
    Bytes Result;
    for (size_t Index = 0; Index < runs(); ++Index)
      Result = Result | Bytes(Move(run(Index).first), Move(run(Index).second));
    return Result;
  }

private:
  template <typename Rule> Bytes combine(const Bytes &Other, Rule Keeps) const {
    Bytes Result;
    size_t A = 0, B = 0;
    auto Next = [](const Bytes &Set, size_t Index) {
      return Index < Set.Bounds.size() ? Set.Bounds[Index] : INT64_MAX;
    };
    while (A < Bounds.size() || B < Other.Bounds.size()) {
      int64_t At = std::min(Next(*this, A), Next(Other, B));
      A += Next(*this, A) == At;
      B += Next(Other, B) == At;
      if (Keeps(A % 2, B % 2) != (Result.Bounds.size() % 2 == 1))
        Result.Bounds.push_back(At);
    }
    return Result;
  }

  /// Where membership changes, in order.
  llvm::SmallVector<int64_t, 4> Bounds;
};

} // namespace hauberk::zero

#endif
