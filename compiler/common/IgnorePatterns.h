// Tells the patterns of an ignore list that no name or path can match.

#ifndef HAUBERK_COMMON_IGNOREPATTERNS_H
#define HAUBERK_COMMON_IGNOREPATTERNS_H

#include "llvm/Support/Error.h"

namespace hauberk {

/// `{a,b}c` gives `ac` and `bc`. The glob must be well-formed.
std::vector<std::string> expandBraces(llvm::StringRef Glob);

/// The error has the cause and the remedy. `Kind` is the word before the colon.
llvm::Error checkPattern(llvm::StringRef Kind, llvm::StringRef Glob);

} // namespace hauberk

#endif
