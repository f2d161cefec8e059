// Counts the objects that are zeroed, once the optimiser is done with them.

#include "common/IR.h"
#include "zero/Explain.h"
#include "zero/Markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

void zero::reportTotals(Module &M) {
  SmallVector<CallInst *> Sites = callsOf(M, Marker::Byte);
  if (Sites.empty() ||
      !M.getContext().getDiagHandlerPtr()->isAnalysisRemarkEnabled(RemarkName))
    return;
  // The optimiser turns a short fill into arithmetic and stores.
  SetVector<Value *> Bytes(from_range, Sites);
  SmallVector<const Value *> Targets;
  unsigned Blocks = 0;
  for (size_t Next = 0; Next < Bytes.size(); ++Next) {
    for (User *U : Bytes[Next]->users()) {
      if (isBlockFill(U))
        ++Blocks;
      else if (auto *Set = dyn_cast<MemSetInst>(U))
        getUnderlyingObjects(Set->getRawDest(), Targets);
      else if (auto *Store = dyn_cast<StoreInst>(U))
        getUnderlyingObjects(Store->getPointerOperand(), Targets);
      else if (!isa<CallBase, LoadInst, CmpInst>(U))
        Bytes.insert(U);
    }
  }
  SmallPtrSet<const Value *, 16> Filled(from_range, Targets);
  unsigned Zeroed = 0, All = 0;
  for (Function &F : M)
    for (AllocaInst *Local : allOf<AllocaInst>(F)) {
      ++All;
      Zeroed += Filled.contains(Local);
    }
  M.getContext().diagnose(
      OptimizationRemarkAnalysis(RemarkName, "Totals", DiagnosticLocation(),
                                 Sites.front()->getParent())
      << ("in all, zeroed " + Twine(Zeroed) + " of " + Twine(All) +
          " stack objects, and " + Twine(Blocks) + " heap blocks")
             .str());
}
