// The passes of `cookies` (docs/cookies.md).

#ifndef HAUBERK_COOKIES_PASSES_H
#define HAUBERK_COOKIES_PASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class Pass;
class TargetMachine;
} // namespace llvm

namespace hauberk::cookies {

/// After MarkPass: gives each function its level.
struct LevelPass : llvm::PassInfoMixin<LevelPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// Before inlining, also in an LTO link: keeps a local from being inlined into
/// a function whose level would not guard it.
struct KeepApartPass : llvm::PassInfoMixin<KeepApartPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// At code generation: chooses the functions that get a cookie, and takes away
/// the ordinary canary where it adds nothing.
llvm::Pass *createChoice();

/// Just before the ordinary stack protector, when the tail calls and the calls
/// that resume unwinding are known: sets and checks the cookie.
llvm::Pass *createChecks(const llvm::TargetMachine &Target);

/// After instruction selection: orders the frame.
llvm::Pass *createLayout();

} // namespace hauberk::cookies

#endif
