// All that differs between the releases of LLVM that we build with. Other files
// use these names, and never test LLVM's version.

#ifndef HAUBERK_COMMON_VERSIONS_H
#define HAUBERK_COMMON_VERSIONS_H

#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

namespace hauberk {

/// For what one release gives as a pointer, and another as a reference.
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): never a temporary
template <typename T> const T &referenceTo(const T &Object) { return Object; }
template <typename T> const T &referenceTo(const T *Object) { return *Object; }

using RewriteText = llvm::function_ref<std::string(llvm::StringRef)>;

#if LLVM_VERSION_MAJOR >= 23

using ConditionalBranch = llvm::CondBrInst;
using PlainBranch = llvm::UncondBrInst;
using ScalarOperand = llvm::SCEVUse;

/// Whether the caller never reads what the parameter points to. With a number
/// of bytes, the same attribute marks the object of a destructor.
inline bool isDeadOnReturn(const llvm::Argument &Parameter) {
  return Parameter.hasAttribute(llvm::Attribute::DeadOnReturn) &&
         Parameter.getDeadOnReturnInfo().coversAllReachableMemory();
}

inline std::string assemblyOf(const llvm::Module &M) {
  std::string All;
  for (const auto &Fragment : M.getModuleInlineAsm())
    All += Fragment.Asm;
  return All;
}

inline void rewriteAssembly(llvm::Module &M, RewriteText Rewrite) {
  auto Fragments = to_vector(M.getModuleInlineAsm());
  M.removeModuleInlineAsm();
  for (auto &Fragment : Fragments)
    M.appendModuleInlineAsm({Rewrite(Fragment.Asm), Fragment.Props});
}

inline llvm::Value *stackGuardAddress(const llvm::TargetLowering &Lowering,
                                      llvm::IRBuilderBase &B) {
  return Lowering.getIRStackGuard(B, Lowering.getLibcallLoweringInfo());
}

inline void declareStackGuard(const llvm::TargetLowering &Lowering,
                              llvm::Module &M) {
  Lowering.insertSSPDeclarations(M, Lowering.getLibcallLoweringInfo());
}

inline llvm::LazyValueInfo valueRanges(llvm::Function &F,
                                       llvm::AssumptionCache &Assumptions) {
  return {&F, &Assumptions};
}

inline llvm::StringRef labelPrefix(const llvm::MCAsmInfo &Syntax) {
  return Syntax.getInternalSymbolPrefix();
}

inline llvm::MCTargetAsmParser *
createTargetParser(const llvm::TargetMachine &Target,
                   llvm::MCAsmParser &Parser) {
  return Target.getTarget().createMCAsmParser(Target.getMCSubtargetInfo(),
                                              Parser, *Target.getMCInstrInfo());
}

template <typename Policy> void omitPlacesOfUnnamedTypes(Policy &Printing) {
  Printing.AnonymousTagNameStyle = unsigned(Policy::AnonymousTagMode::Plain);
}

#else

struct ConditionalBranch : llvm::BranchInst {
  static bool classof(const llvm::Value *V) {
    const auto *Branch = llvm::dyn_cast<llvm::BranchInst>(V);
    return Branch && Branch->isConditional();
  }
};
using PlainBranch = llvm::BranchInst;
using ScalarOperand = const llvm::SCEV *;

inline bool isDeadOnReturn(const llvm::Argument &Parameter) {
  return Parameter.hasDeadOnReturnAttr();
}

inline std::string assemblyOf(const llvm::Module &M) {
  return M.getModuleInlineAsm();
}

inline void rewriteAssembly(llvm::Module &M, RewriteText Rewrite) {
  M.setModuleInlineAsm(Rewrite(M.getModuleInlineAsm()));
}

inline llvm::Value *stackGuardAddress(const llvm::TargetLowering &Lowering,
                                      llvm::IRBuilderBase &B) {
  return Lowering.getIRStackGuard(B);
}

inline void declareStackGuard(const llvm::TargetLowering &Lowering,
                              llvm::Module &M) {
  Lowering.insertSSPDeclarations(M);
}

inline llvm::LazyValueInfo valueRanges(llvm::Function &F,
                                       llvm::AssumptionCache &Assumptions) {
  return {&Assumptions, &F.getDataLayout()};
}

inline llvm::StringRef labelPrefix(const llvm::MCAsmInfo &Syntax) {
  return Syntax.getPrivateLabelPrefix();
}

inline llvm::MCTargetAsmParser *
createTargetParser(const llvm::TargetMachine &Target,
                   llvm::MCAsmParser &Parser) {
  return Target.getTarget().createMCAsmParser(*Target.getMCSubtargetInfo(),
                                              Parser, *Target.getMCInstrInfo(),
                                              Target.Options.MCOptions);
}

template <typename Policy> void omitPlacesOfUnnamedTypes(Policy &Printing) {
  Printing.AnonymousTagLocations = false;
}

#endif

} // namespace hauberk

#endif
