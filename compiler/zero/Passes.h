// `zero`: no byte of the stack or heap is read before it is written.

#ifndef HAUBERK_ZERO_PASSES_H
#define HAUBERK_ZERO_PASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk::zero {

/// Gives every allocation a fill, before anything can fold an unwritten byte.
struct PlacePass : llvm::PassInfoMixin<PlacePass> {
  llvm::PreservedAnalyses run(llvm::Module &, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

enum class Stage : uint8_t {
  Unoptimised, ///< As the front end left it, at -O0
  Source,      ///< The same, before it is optimised
  Optimised,   ///< After inlining
  Linked,      ///< With the functions of other files
};

/// Removes or shortens the fills that it proves needless.
struct ProvePass : llvm::PassInfoMixin<ProvePass> {
  explicit ProvePass(Stage When) : When(When) {}
  llvm::PreservedAnalyses run(llvm::Module &, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }

  Stage When;
};

/// Reports the fills that are left and, unless a link is yet to see them, turns
/// them into code.
struct LowerPass : llvm::PassInfoMixin<LowerPass> {
  explicit LowerPass(bool AwaitsLink) : AwaitsLink(AwaitsLink) {}
  llvm::PreservedAnalyses run(llvm::Module &, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }

  bool AwaitsLink;
};

/// Under `hauberk lint`, prints the fills that are left, and ends the work.
struct LintPass : llvm::PassInfoMixin<LintPass> {
  llvm::PreservedAnalyses run(llvm::Module &, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// LowerPass, for a link that does not optimise.
llvm::Pass *createLowering();

} // namespace hauberk::zero

#endif
