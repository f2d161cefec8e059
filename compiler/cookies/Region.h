// The part of a function that needs its cookie.

#ifndef HAUBERK_COOKIES_REGION_H
#define HAUBERK_COOKIES_REGION_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"

namespace hauberk::cookies {

/// The attribute of a function that sets its cookie whatever path it takes.
inline constexpr llvm::StringLiteral OnAllPaths = "hauberk-cookie-on-all-paths";

struct Region {
  llvm::SmallSetVector<llvm::BasicBlock *, 16> Blocks;
  /// Each path into the region goes through one of these, once.
  llvm::SmallVector<llvm::BasicBlock *> WaysIn;
  /// Each path out goes through one of these, unless it leaves the function.
  llvm::SmallVector<llvm::BasicBlock *> WaysOut;
};

/// Adds empty blocks where the ways in and out need them.
Region findRegion(llvm::Function &F);

} // namespace hauberk::cookies

#endif
