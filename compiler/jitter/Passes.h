// The passes of `jitter` (docs/jitter.md).

#ifndef HAUBERK_JITTER_PASSES_H
#define HAUBERK_JITTER_PASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk::jitter {

/// Before optimisation: notes a program's own allocator.
struct AllocatorsPass : llvm::PassInfoMixin<AllocatorsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// At code generation, once the optimiser and FORTIFY have used what they know
/// of allocation functions: redirects the calls of those.
llvm::Pass *createHeapPass();

/// After instruction selection: shifts the stack around each call.
llvm::Pass *createStackPass();

} // namespace hauberk::jitter

#endif
