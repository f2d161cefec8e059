// The counts of pointer checks, which are written beside a function's record.

#ifndef HAUBERK_COMMON_CHECKCOUNTS_H
#define HAUBERK_COMMON_CHECKCOUNTS_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
} // namespace llvm

namespace hauberk {

/// So many of the function's checks depend on this node of the type graph.
void recordChecks(llvm::Function &F, uint32_t Node, llvm::StringRef Name,
                  unsigned Count);

} // namespace hauberk

#endif
