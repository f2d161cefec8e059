// The IR passes of `pointers`. frontend/ registers itself with clang.

#ifndef HAUBERK_POINTERS_PASSES_H
#define HAUBERK_POINTERS_PASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk::pointers {

/// Runs first, after MarkPass.
struct InstrumentPass : llvm::PassInfoMixin<InstrumentPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// Runs again and again, as inlining brings pointers and their uses together.
struct SimplifyPass : llvm::PassInfoMixin<SimplifyPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &Analyses);
};

/// Runs once coroutines are split, and before their stores are vectorised.
struct CoroutinePass : llvm::PassInfoMixin<CoroutinePass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// Runs at the start of code generation.
llvm::Pass *createLowering();

} // namespace hauberk::pointers

#endif
