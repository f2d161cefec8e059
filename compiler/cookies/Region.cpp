// A local cannot overflow until its address is passed on, or is written through
// at an unknown place. Often only a rare path does that, as one that builds an
// error message. So the cookie is set where a path first comes to such a block,
// or to one that may follow it, and the other paths pay nothing.
//
// The region runs on to the function's exits, whatever the locals' scopes say.
// It leaves out only a last block that writes nothing, and that other paths
// share: the check then comes just before that.

#include "cookies/Region.h"

#include "common/IR.h"
#include "cookies/Locals.h"

#include "llvm/Analysis/Loads.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::cookies;

using BlockSet = decltype(Region::Blocks);

/// Each way in costs about 20 bytes. Past this many, the entry is the only one.
static constexpr size_t MostWaysIn = 16;

/// Whether this use of an address neither passes it on nor can overflow.
static bool isHarmless(const Use &U) {
  const auto *I = cast<Instruction>(U.getUser());
  const DataLayout &DL = I->getDataLayout();
  if (const auto *Store = dyn_cast<StoreInst>(I))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex() &&
           isDereferenceablePointer(U, Store->getAccessType(), DL);
  if (const auto *Fill = dyn_cast<MemIntrinsic>(I)) {
    const auto *Size = dyn_cast<ConstantInt>(Fill->getLength());
    return &U != &Fill->getRawDestUse() ||
           (Size && !Size->isNegative() &&
            Size->getBitWidth() == DL.getIndexSizeInBits(0) &&
            isDereferenceableAndAlignedPointer(U, Align(1), Size->getValue(),
                                               DL));
  }
  return isa<LoadInst, ICmpInst>(I) || I->isLifetimeStartOrEnd();
}

static BlockSet blocksAtRisk(Function &F) {
  SetVector<Value *> Addresses;
  for (AllocaInst *Local : allOf<AllocaInst>(F))
    if (isExposed(Local))
      Addresses.insert(Local);
  BlockSet Blocks;
  for (size_t Next = 0; Next < Addresses.size(); ++Next)
    for (Use &U : Addresses[Next]->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(I))
        Addresses.insert(I);
      else if (!isHarmless(U))
        Blocks.insert(I->getParent());
    }
  for (CallBase *Call : allOf<CallBase>(F))
    if (Call->hasByValArgument())
      Blocks.insert(Call->getParent());
  for (size_t Next = 0; Next < Blocks.size(); ++Next)
    Blocks.insert_range(successors(Blocks[Next]));
  return Blocks;
}

/// Control flow that the graph does not show, or edges that take no block.
static bool hasUnusualEdges(const Function &F) {
  return F.callsFunctionThatReturnsTwice() ||
         any_of(instructions(F), [](const Instruction &I) {
           const auto *Call = dyn_cast<IntrinsicInst>(&I);
           return isa<IndirectBrInst, CallBrInst>(I) ||
                  (Call && Call->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp);
         });
}

static bool onlyReturns(const BasicBlock &B) {
  return isa<ReturnInst>(B.getTerminator()) && !B.isEHPad() &&
         none_of(B, [](const Instruction &I) {
           return I.mayHaveSideEffects() && !I.isLifetimeStartOrEnd();
         });
}

/// The predecessors of `B` that are in the set, or those that are not.
static SmallVector<BasicBlock *> sources(BasicBlock *B, const BlockSet &Blocks,
                                         bool Inside) {
  BlockSet Found;
  for (BasicBlock *Source : predecessors(B))
    if (Blocks.contains(Source) == Inside)
      Found.insert(Source);
  return {Found.begin(), Found.end()};
}

static Region whole(Function &F) {
  return {{from_range, make_pointer_range(F)}, {&F.getEntryBlock()}, {}};
}

Region cookies::findRegion(Function &F) {
  Region R{blocksAtRisk(F), {}, {}};
  SmallVector<BasicBlock *> Borders(
      make_filter_range(R.Blocks, [&](BasicBlock *B) {
        return !sources(B, R.Blocks, /*Inside=*/false).empty();
      }));
  if (R.Blocks.empty() || F.hasFnAttribute(OnAllPaths) ||
      R.Blocks.contains(&F.getEntryBlock()) || Borders.size() > MostWaysIn ||
      hasUnusualEdges(F))
    return whole(F);

  // Splitting a landing pad makes a block for its other predecessors too, which
  // is no way in and no exit.
  for (BasicBlock *B : Borders) {
    SmallVector<BasicBlock *> Within = sources(B, R.Blocks, /*Inside=*/true);
    if (Within.empty()) {
      R.WaysIn.push_back(B);
    } else if (onlyReturns(*B)) {
      R.Blocks.remove(B);
      R.WaysOut.push_back(SplitBlockPredecessors(B, Within, ".check"));
    } else {
      R.WaysIn.push_back(SplitBlockPredecessors(
          B, sources(B, R.Blocks, /*Inside=*/false), ".cookie"));
    }
  }
  return R;
}
