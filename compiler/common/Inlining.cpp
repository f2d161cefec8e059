// `pointers`, `zero` and FORTIFY act before inlining, and a record speaks for
// all of a function's code. So code that has less of them must keep a function
// of its own, where the audit sees it.

#include "common/Step.h"

#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace hauberk;

/// A set of what a record may claim: protections, and the bits below.
using Claims = uint32_t;
static constexpr Claims Strict = 1 << 16, Stops = 1 << 17;
static constexpr unsigned FortifyShift = 18;

static Claims claimsOf(const Function &F) {
  Settings S = Settings::of(F);
  Claims Result = (S.applied() & Zero) | (S.recorded() & Pointers);
  if (Result & Pointers)
    Result |= (S.Strict ? Strict : 0) | (S.recovers(Pointers) ? 0 : Stops);
  return Result | maskTrailingOnes<Claims>(S.FortifyLevel) << FortifyShift;
}

static bool keepWeakerOut(Module &M) {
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
  return Changed;
}

static const ModuleStep<keepWeakerOut> WeakerStep("hauberk-keep-weaker-out");
