// Which locals may be accessed out of bounds.

#include "cookies/Locals.h"

#include "common/IR.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/StackSafetyAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;

namespace {

/// The analysis asks for one function at a time, and copies what it needs.
struct Accesses {
  Accesses(Function &F, const TargetLibraryInfoImpl &Target)
      : Library(Target, &F), Assumptions(F), Dominators(F), Loops(Dominators),
        Evolution(F, Library, Assumptions, Dominators, Loops),
        Info(&F, [this]() -> ScalarEvolution & { return Evolution; }) {}

  TargetLibraryInfo Library;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  LoopInfo Loops;
  ScalarEvolution Evolution;
  StackSafetyInfo Info;
};

} // namespace

/// The analysis sees only that these are read. But their copies lie in the same
/// frame, where a callee without `cookies` may overflow them.
static void addPassedByValue(Module &M, cookies::LocalSet &Exposed) {
  for (Function &F : M)
    for (CallBase *Call : allOf<CallBase>(F))
      for (const Use &Argument : Call->args())
        if (Call->isByValArgument(Argument.getOperandNo()))
          if (auto *Local = dyn_cast<AllocaInst>(getUnderlyingObject(Argument)))
            Exposed.insert(Local);
}

/// The analysis goes by the highest signed value of a length, so it would pass
/// `memcpy(text, from, n < 16 ? n : 16)` with a negative n. Gives the operands
/// of each such copy or fill to an unknown function, and returns those calls.
static SmallVector<CallInst *> exposeSignedLengths(Module &M) {
  SmallVector<CallInst *> Calls;
  for (Function &F : M)
    for (MemIntrinsic *Fill : allOf<MemIntrinsic>(F)) {
      if (isKnownNonNegative(Fill->getLength(), M.getDataLayout()))
        continue;
      IRBuilder<> B(Fill);
      Calls.push_back(B.CreateCall(Fill->getFunctionType(),
                                   PoisonValue::get(B.getPtrTy()),
                                   SmallVector<Value *>(Fill->args())));
    }
  return Calls;
}

cookies::LocalSet cookies::findExposed(Module &M,
                                       ArrayRef<AllocaInst *> Locals) {
  if (Locals.empty())
    return {};
  // A naked function seems not to use its parameters. The analysis believes
  // nothing of a function that another module may replace.
  SmallVector<Function *> Naked;
  for (Function &F : M)
    if (F.hasFnAttribute(Attribute::Naked) && F.isDSOLocal()) {
      F.setDSOLocal(false);
      Naked.push_back(&F);
    }

  SmallVector<CallInst *> Decoys = exposeSignedLengths(M);

  TargetLibraryInfoImpl Target(M.getTargetTriple());
  std::optional<Accesses> Current;
  StackSafetyGlobalInfo Safety(
      &M,
      [&](Function &F) -> const StackSafetyInfo & {
        return Current.emplace(F, Target).Info;
      },
      /*Index=*/nullptr);
  LocalSet Exposed;
  for (const AllocaInst *Local : Locals)
    if (!Safety.isSafe(*Local))
      Exposed.insert(Local);
  addPassedByValue(M, Exposed);

  Current.reset();
  for (CallInst *Decoy : Decoys)
    Decoy->eraseFromParent();
  for (Function *F : Naked)
    F->setDSOLocal(true);
  return Exposed;
}
