// What one function does to memory: a line of the table that docs/models.md
// describes.

#ifndef HAUBERK_LIBRARY_MODEL_H
#define HAUBERK_LIBRARY_MODEL_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace hauberk::library {

/// A number of bytes, as a product.
struct Amount {
  /// The factor of a size that the model calls `unknown`.
  static constexpr uint64_t Unknown = uint64_t(1) << 60;

  uint64_t Factor = 1;
  llvm::SmallVector<unsigned, 2> Parameters;
  bool TimesResult = false;

  bool isKnown() const { return Factor != Unknown; }
};

/// The results of a call for which an effect holds.
struct Condition {
  enum : uint8_t { Always, If, Unless, UnlessNegative } Kind = Always;
  int64_t Result = 0;
};

struct Effect {
  enum Verb : uint8_t {
    Ignores,
    Keeps,
    Moves,
    Reads,
    Sends,
    Measures,
    Touches,
    Writes,
    Receives,
    Copies,
    Sorts,
    Inserts,
    Returns,
    Formats,
    Prints,
    Finds,
    Lends,
    Shares,
    Unmaps,
    Unloads,
    Extends,
    Jitters,
    Buffers,
    Resizes,
    Allocates,
  };
  Verb Does = Ignores;
  /// The parameter acted on; for `allocates`, the one that receives the block.
  /// None for `copies result`.
  std::optional<unsigned> Pointer;
  /// None for a string. For `sorts` and `inserts`, the size of an element.
  std::optional<Amount> Length;
  /// A limit; for `resizes`, the old size; for `jitters`, the alignment.
  std::optional<Amount> Within;
  /// For `resizes`: a function that tells the old size from the block.
  std::string Sizer;
  Condition When;
  /// The block is malloc's.
  bool Resizable = false;
  /// The function writes the whole block itself.
  bool Filled = false;
  /// For `lends in`: the address is stored through `Pointer`.
  bool Indirect = false;
  /// The source of `copies`, the flags of `allocates` and `shares`, the count
  /// of `sorts` and `inserts`, or the capacity of `buffers`.
  std::optional<unsigned> Other;
  /// The comparison of `sorts`, and its last argument.
  std::optional<unsigned> Callback, CallbackArgument;
  /// The flag that asks for zeroes, or for shared memory.
  uint64_t Flag = 0;
  /// Another flag with which a caller asks for zeroes.
  uint64_t OwnFlag = 0;
};

/// The types of a call, as far as models care.
struct Shape {
  enum Kind : uint8_t { Pointer, Integer, Other };
  Kind Result = Other;
  llvm::SmallVector<Kind> Arguments;
};

struct Model {
  unsigned Parameters = 0;
  bool TakesMore = false;
  bool IsUsers = false;
  llvm::SmallVector<Effect, 2> Effects;
  /// The line's place among all that the table has read.
  unsigned Rank = 0;
  /// The line, from behind its opening parenthesis.
  std::string Text;
  /// If not empty, the model holds only in a file that declares this name.
  std::string Witness;

  const Effect *find(Effect::Verb Does) const;
  /// Its `allocates`, `resizes` or `buffers`, if that can leave bytes
  /// unwritten.
  const Effect *source() const;
  /// Its `copies`, `resizes` or `sorts`.
  const Effect *mover() const;
  bool fits(const Shape &Call) const;
  /// False if its effects need a pointer and a number in one place.
  bool canFit() const;
};

} // namespace hauberk::library

#endif
