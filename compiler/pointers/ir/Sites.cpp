#include "pointers/ir/Sites.h"

#include "common/IR.h"
#include "common/Versions.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

/// The Fail that is all that the block does, or null.
static CallInst *alarmIn(BasicBlock &Block) {
  auto First = find_if(Block, std::mem_fn(&Instruction::mayHaveSideEffects));
  return First != Block.end() && primitiveOf(&*First) == Primitive::Fail
             ? cast<CallInst>(&*First)
             : nullptr;
}

/// Whether every way to `Later` comes straight from the check, and changes no
/// tag. Only a call can, or another thread that this one waits for.
static bool keepsTags(CallInst &Check, Instruction &Later) {
  unsigned Reach = 256;
  for (Instruction *I = &Later; I != &Check;) {
    BasicBlock *Before = I->getParent()->getSinglePredecessor();
    I = I->getPrevNode() ? I->getPrevNode()
        : Before         ? Before->getTerminator()
                         : nullptr;
    auto *Call = dyn_cast_or_null<CallBase>(I);
    if (!I || !Reach-- || I->isAtomic() || I->isVolatile() ||
        (Call && !Call->onlyReadsMemory() && !Call->onlyAccessesArgMemory()))
      return false;
  }
  return true;
}

/// Moves the check, and what is computed from its answer, down to the branch.
/// In `if (p->run && wanted) p->run()` that also spares the other paths.
static bool sinkTo(CallInst &Check, ConditionalBranch &Branch,
                   const DominatorTree &Tree) {
  if (!keepsTags(Check, Branch))
    return false;
  SmallSetVector<Instruction *, 4> Moved;
  Moved.insert(&Check);
  for (size_t Next = 0; Next < Moved.size(); ++Next)
    for (Use &U : Moved[Next]->uses()) {
      auto *User = cast<Instruction>(U.getUser());
      if (User == &Branch || (Tree.dominates(Branch.getParent(), U) &&
                              User->getParent() != Branch.getParent()))
        continue;
      if (!isa<CastInst>(User) && primitiveOf(User) != Primitive::Failed)
        return false;
      Moved.insert(User);
    }
  for (Instruction *I : Moved)
    I->moveBefore(Branch.getIterator());
  return true;
}

/// Whether the branch is sure to follow, with nothing to be seen in between.
static bool leadsTo(CallInst &Check, ConditionalBranch &Branch) {
  return Check.getParent() == Branch.getParent() &&
         all_of(make_range(Check.getIterator(), Branch.getIterator()),
                [](Instruction &I) {
                  return isGuaranteedToTransferExecutionToSuccessor(&I);
                });
}

Reports pointers::joinChecksAndAlarms(Function &F) {
  SmallVector<std::pair<ConditionalBranch *, CallInst *>> Branches;
  for (ConditionalBranch *Branch : allOf<ConditionalBranch>(F))
    if (primitiveOf(Branch->getCondition()) == Primitive::Failed)
      if (CallInst *Alarm = alarmIn(*Branch->getSuccessor(0)))
        Branches.push_back({Branch, Alarm});
  Reports Required;
  if (Branches.empty())
    return Required;

  SmallVector<ConditionalBranch *> Needless;
  DominatorTree Tree(F);
  for (auto [Branch, Alarm] : Branches) {
    auto *Check = dyn_cast<CallInst>(
        cast<CallInst>(Branch->getCondition())->getArgOperand(ValueOperand));
    StringRef Texts;
    if (!Check || primitiveOf(Check) != Primitive::Check ||
        Required.contains(Check) ||
        !getConstantStringInfo(Alarm->getArgOperand(1), Texts,
                               /*TrimAtNul=*/false) ||
        !(leadsTo(*Check, *Branch) || sinkTo(*Check, *Branch, Tree)))
      continue;
    Required[Check] = Texts;
    Check->setDebugLoc(Alarm->getDebugLoc());
    Needless.push_back(Branch);
  }

  for (ConditionalBranch *Branch : Needless) {
    BasicBlock *Block = Branch->getParent(), *Alarm = Branch->getSuccessor(0);
    Branch->setCondition(ConstantInt::getFalse(F.getContext()));
    ConstantFoldTerminator(Block);
    if (pred_empty(Alarm))
      DeleteDeadBlock(Alarm);
    // Without optimisation, all that outlives its block is spilled.
    MergeBlockIntoPredecessor(Block->getSingleSuccessor());
  }
  return Required;
}

GlobalVariable &pointers::describeSite(CallInst &Check, StringRef Texts) {
  Module &M = *Check.getModule();
  uint64_t Site =
      cast<ConstantInt>(Check.getArgOperand(SiteOperand))->getZExtValue() |
      (Texts.empty() ? 0 : SITE_REQUIRED);
  std::string Name =
      ("hauberk.site." + Twine(Site) + "." + Twine(xxh3_64bits(Texts))).str();
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return *Known;
  Constant *Data = ConstantStruct::getAnon(
      {ConstantInt::get(Check.getType(), Site),
       ConstantDataArray::getString(M.getContext(), Texts, /*AddNull=*/false)},
      /*Packed=*/true);
  auto *Result = new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, Data, Name);
  Result->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Result->setAlignment(Align(WordSize));
  Result->setCodeModel(CodeModel::Small);
  return *Result;
}
