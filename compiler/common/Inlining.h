// `pointers`, `zero` and FORTIFY act before inlining, and a record speaks for
// all of a function's code. So code that has less of them must keep a function
// of its own, where the audit sees it.

#ifndef HAUBERK_COMMON_INLINING_H
#define HAUBERK_COMMON_INLINING_H

#include "llvm/IR/PassManager.h"

namespace hauberk {

/// After MarkPass and before inlining, also in an LTO link.
struct KeepWeakerOutPass : llvm::PassInfoMixin<KeepWeakerOutPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace hauberk

#endif
