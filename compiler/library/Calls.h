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
Fate fateOf(const clang::CallExpr &Call, unsigned Argument);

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
Origin originOf(const clang::CallExpr &Call);

/// The arguments of a call that copies, resizes or sorts memory.
struct Move {
  const Effect *How;
  /// The same for memory that is resized or sorted. No `To` for a new block.
  std::optional<unsigned> To;
  unsigned From;
  /// The size of a copy, if it is constant.
  std::optional<uint64_t> Bytes;
};
std::optional<Move> moveOf(const clang::CallExpr &Call);

} // namespace hauberk::library

#endif
