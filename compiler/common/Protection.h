// The protections and their names.

#ifndef HAUBERK_COMMON_PROTECTION_H
#define HAUBERK_COMMON_PROTECTION_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace hauberk {

/// A set of protections, with the bits of a function record (docs/formats.md).
using Protections = uint16_t;

inline constexpr llvm::StringLiteral ProtectionNames[] = {
    "baseline", "returns", "pointers", "jitter", "zero", "cookies", "diversify",
};
inline constexpr Protections Baseline = 1 << 0;
inline constexpr Protections Returns = 1 << 1;
inline constexpr Protections Pointers = 1 << 2;
inline constexpr Protections Jitter = 1 << 3;
inline constexpr Protections Zero = 1 << 4;
inline constexpr Protections Cookies = 1 << 5;
inline constexpr Protections Diversify = 1 << 6;

/// Parses a comma-separated list of names.
inline std::optional<Protections> parseProtections(llvm::StringRef List) {
  Protections Set = 0;
  while (!List.empty()) {
    auto [Name, Rest] = List.split(',');
    const auto *Found = llvm::find(ProtectionNames, Name.trim());
    if (Found == std::end(ProtectionNames))
      return std::nullopt;
    Set |= 1 << (Found - ProtectionNames);
    List = Rest;
  }
  return Set;
}

} // namespace hauberk

#endif
