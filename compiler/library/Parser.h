// The syntax of one line of a models file.

#ifndef HAUBERK_LIBRARY_PARSER_H
#define HAUBERK_LIBRARY_PARSER_H

#include "library/Model.h"

#include "llvm/Support/Error.h"

namespace hauberk::library {

struct Line {
  /// Symbols, or C++ names.
  llvm::SmallVector<std::string> Names;
  Model Says;
};

/// `Text` has no comment.
llvm::Expected<Line> parseLine(llvm::StringRef Text);

} // namespace hauberk::library

#endif
