// Turns the options and exemptions into each function's Settings.

#ifndef HAUBERK_COMMON_MARK_H
#define HAUBERK_COMMON_MARK_H

#include "llvm/IR/PassManager.h"

namespace hauberk {

/// Starts a line of a module's assembly that has the level of FORTIFY.
inline constexpr llvm::StringLiteral FortifyComment = "# hauberk-fortify ";

/// Leaves alone the functions that have Settings already, and does nothing at
/// link time, where there are no options.
struct MarkPass : llvm::PassInfoMixin<MarkPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace hauberk

#endif
