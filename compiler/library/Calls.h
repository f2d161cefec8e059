// The table of library functions, for the front end.

#ifndef HAUBERK_LIBRARY_CALLS_H
#define HAUBERK_LIBRARY_CALLS_H

#include "library/Model.h"

namespace clang {
class CallExpr;
} // namespace clang

namespace hauberk::library {

/// What becomes of the memory that an argument points to.
enum class Fate : uint8_t {
  Unknown, ///< No model names the argument
  Keeps,   ///< Its tags stay right: it is read, set, freed, or moved with them
  Sends,   ///< Its bytes go to or come from outside, or move, without tags
};

/// Where the pointer that a call returns comes from.
enum class Origin : uint8_t {
  Unknown,
  Fresh,        ///< An allocator, or a private mapping
  SharedMemory, ///< A mapping that may be shared
  Symbol,       ///< dlsym or its like. The name is argument 1
  /// Any other function with a model, also one that resizes or duplicates a
  /// block
  Argument,
};

/// The arguments of a call that copies, resizes or sorts memory.
struct Move {
  /// The same for memory that is resized or sorted. No `To` for a new block.
  std::optional<unsigned> To;
  unsigned From;
  /// The size of a copy, if it is constant.
  std::optional<uint64_t> Bytes;
};

/// A call, with its model if that fits.
class ModelledCall {
public:
  explicit ModelledCall(const clang::CallExpr &Call);

  Fate fateOf(unsigned Argument) const;
  Origin origin() const;
  std::optional<Move> move() const;

private:
  /// None for a method's `this`.
  std::optional<unsigned> argumentOf(std::optional<unsigned> Parameter) const {
    if (!Parameter || *Parameter < Shift)
      return std::nullopt;
    return *Parameter - Shift;
  }
  std::optional<uint64_t> constant(std::optional<unsigned> Parameter) const;

  const clang::CallExpr &Call;
  const Model *Known = nullptr;
  /// The model's position of the first argument.
  unsigned Shift = 0;
};

} // namespace hauberk::library

#endif
