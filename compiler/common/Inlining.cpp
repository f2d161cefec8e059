#include "common/Inlining.h"

#include "common/Settings.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;

/// A set of what a record may claim: protections, and the bits below.
using Claims = uint32_t;
static constexpr Claims Strict = 1 << 16, Stops = 1 << 17;
static constexpr unsigned FortifyShift = 18;

static Claims claimsOf(const Function &F) {
  Settings S = Settings::of(F).value_or(Settings());
  Claims Result = (S.applied() & Zero) | (S.recorded() & Pointers);
  if (Result & Pointers)
    Result |= (S.Strict ? Strict : 0) | (S.recovers(Pointers) ? 0 : Stops);
  return Result | maskTrailingOnes<Claims>(S.FortifyLevel) << FortifyShift;
}

PreservedAnalyses KeepWeakerOutPass::run(Module &M, ModuleAnalysisManager &) {
  DenseMap<const Function *, Claims> Each;
  Claims All = 0;
  for (const Function &F : M)
    if (!F.isDeclaration())
      All |= Each[&F] = claimsOf(F);

  bool Changed = false;
  for (Function &F : M) {
    Claims Lacking = All & ~Each.lookup(&F);
    if (F.isDeclaration() || !Lacking ||
        F.hasFnAttribute(Attribute::AlwaysInline))
      continue;
    Changed = true;
    // The optimiser may make any call through a pointer a direct one.
    if (F.hasAddressTaken()) {
      F.addFnAttr(Attribute::NoInline);
      continue;
    }
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && !Call->hasFnAttr(Attribute::AlwaysInline) &&
          (Each.lookup(Call->getFunction()) & Lacking))
        Call->setIsNoInline();
  }
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}
