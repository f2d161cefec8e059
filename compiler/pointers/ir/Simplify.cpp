// Removes the primitives that optimisation has made needless.

#include "common/Step.h"
#include "pointers/ir/Instrument.h"
#include "pointers/ir/Trust.h"
#include "target/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace hauberk::pointers;

#define DEBUG_TYPE "hauberk-pointers"
ALWAYS_ENABLED_STATISTIC(NumTagsInRegisters,
                         "Operations on tags of locals that need no MAC");

using Accesses = SmallVector<std::pair<CallInst *, int64_t>>;

static bool hasSlot(Primitive P) { return P <= Primitive::Resign; }

static void replace(CallInst &Call, Value *With) {
  if (With)
    Call.replaceAllUsesWith(With);
  Call.eraseFromParent();
}

/// Finds the primitives on a local, and fails if other code may use its tags.
static bool findAccesses(Value *Address, std::optional<int64_t> Offset,
                         const DataLayout &Layout, Accesses &Found) {
  return all_of(Address->uses(), [&](Use &U) {
    auto *I = cast<Instruction>(U.getUser());
    if (auto *Part = dyn_cast<GEPOperator>(I)) {
      APInt Step(64, 0);
      bool Known = Offset && Part->accumulateConstantOffset(Layout, Step);
      return findAccesses(I,
                          Known ? std::optional(*Offset + Step.getSExtValue())
                                : std::nullopt,
                          Layout, Found);
    }
    if (std::optional<Primitive> P = primitiveOf(I)) {
      if (hasSlot(*P) && Offset)
        Found.push_back({cast<CallInst>(I), *Offset});
      return hasSlot(*P) && Offset;
    }
    if (auto *Call = dyn_cast<CallBase>(I))
      return Call->isArgOperand(&U) && Call->doesNotCapture(U.getOperandNo());
    return !I->isVolatile() && getLoadStorePointerOperand(I) == Address &&
           U.getOperandNo() == (isa<StoreInst>(I) ? 1 : 0);
  });
}

/// A local whose address goes nowhere needs no MAC. Registers keep what was
/// signed, its label and its witness, and the local itself can then move to one
/// too.
static void keepTagsInRegisters(AllocaInst &Local, const Accesses &Found,
                                SmallVectorImpl<AllocaInst *> &Shadows) {
  NumTagsInRegisters += Found.size();
  DenseMap<int64_t, std::array<AllocaInst *, 3>> Tags;
  for (auto [Call, Offset] : Found) {
    auto &[Signed, Label, Witness] = Tags[Offset];
    if (!Signed) {
      Builder Entry(&Local);
      for (AllocaInst **Shadow : {&Signed, &Label, &Witness}) {
        Shadows.push_back(*Shadow = Entry.CreateAlloca(Entry.getInt64Ty()));
        Entry.CreateStore(Entry.getInt64(0), *Shadow);
      }
    }
    Builder B(Call);
    Value *V = Call->getArgOperand(ValueOperand);
    Primitive P = kindOf(*Call);
    if (P == Primitive::Sign || P == Primitive::Resign) {
      B.CreateStore(V, Signed);
      B.CreateStore(B.CreateAnd(Call->getArgOperand(SiteOperand), LABEL_MASK),
                    Label);
      B.CreateStore(Call->getArgOperand(WitnessOperand), Witness);
      replace(*Call, nullptr);
      continue;
    }
    Value *Same = B.CreateICmpEQ(V, B.CreateLoad(B.getInt64Ty(), Signed));
    Value *Earlier = B.CreateLoad(B.getInt64Ty(), Witness);
    Value *Had = B.CreateLoad(B.getInt64Ty(), Label);
    if (P == Primitive::Check) {
      replace(*Call, B.emit(Primitive::Accept,
                            {V, Earlier, Call->getArgOperand(SiteOperand), Had,
                             Same}));
      continue;
    }
    Value *Both =
        B.CreateInsertValue(PoisonValue::get(Call->getType()),
                            B.CreateSelect(Same, Earlier, B.invalid()), 0);
    replace(*Call, B.CreateInsertValue(
                       Both, B.CreateSelect(Same, Had, B.getInt64(0)), 1));
  }
}

static bool promoteLocals(Function &F, DominatorTree &Tree) {
  SmallVector<AllocaInst *> Locals, Shadows;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      Locals.push_back(Local);
  for (AllocaInst *Local : Locals)
    if (Accesses Found; findAccesses(Local, 0, F.getDataLayout(), Found))
      keepTagsInRegisters(*Local, Found, Shadows);
  PromoteMemToReg(Shadows, Tree);
  return !Shadows.empty();
}

/// Whether the witness for a slot with this label answers for the site too. A
/// foreign site takes more than the check that made the witness.
static bool answersFor(Value *Witness, Value *Label, uint64_t Site) {
  uint64_t Known = 0;
  return match(Label, m_ConstantInt(Known)) &&
         (Known & LABEL_MASK) == (Site & LABEL_MASK) &&
         (!(Site & SITE_FOREIGN) || !mayFail(Witness));
}

/// Whether the value is in no danger but that of any trusted one.
static bool isTrusted(Value *V) {
  return allSources(V, [](Value *Source) {
    auto *Part = dyn_cast<ExtractValueInst>(Source);
    return isa<Constant, Argument, CallBase>(Part ? Part->getAggregateOperand()
                                                  : Source);
  });
}

/// Were it folded, LLVM could rely on an earlier store of the same constant.
static bool isStored(User *Leaving) {
  return any_of(Leaving->users(), [](User *U) {
    return isa<CastInst>(U) ? isStored(U) : mayHandOver(U);
  });
}

/// Once its call has been inlined, a value may leave no longer.
static bool mayLeave(CallInst &Leaving) {
  SmallSetVector<User *, 8> Work(from_range, Leaving.users());
  for (size_t Next = 0; Next < Work.size(); ++Next) {
    User *U = Work[Next];
    if (isa<CastInst, PHINode, SelectInst, FreezeInst, InsertValueInst,
            ExtractValueInst>(U))
      Work.insert_range(U->users());
    else if (isa<StoreInst, ReturnInst, CallBase>(U) && !primitiveOf(U))
      return true;
  }
  return false;
}

namespace {

class Folder {
public:
  Folder(Function &F, DominatorTree &Tree, bool TrustsRegisters)
      : F(F), Tree(Tree), TrustsRegisters(TrustsRegisters) {}
  bool run();

private:
  Value *fold(CallInst &Call, Primitive P);
  Value *foldCheck(CallInst &Call, Primitive P);
  bool isDead(CallInst &Call, Primitive P);

  Function &F;
  DominatorTree &Tree;
  const bool TrustsRegisters;
  /// By value and slot.
  DenseMap<std::pair<Value *, Value *>, TinyPtrVector<CallInst *>> Signs;
};

} // namespace

Value *Folder::foldCheck(CallInst &Call, Primitive P) {
  Value *V = Call.getArgOperand(ValueOperand);
  uint64_t Site =
      cast<ConstantInt>(Call.getArgOperand(SiteOperand))->getZExtValue();
  bool NullNeedsNoTag = LABEL_KIND(Site) == POINTER_MEMBER
                            ? !Processor::of(F).marksVirtualInAdjustment()
                            : LABEL_KIND(Site) < POINTER_MEMBER;
  if (NullNeedsNoTag && match(V, m_Zero()))
    return V;
  if (P == Primitive::Accept) {
    Value *Earlier = Call.getArgOperand(EarlierOperand);
    return match(Call.getArgOperand(SameOperand), m_One()) &&
                   answersFor(Earlier, Call.getArgOperand(LabelOperand), Site)
               ? Earlier
               : nullptr;
  }

  Value *Slot = Call.getArgOperand(SlotOperand), *Address = nullptr;
  if (isInConstant(Slot, F.getDataLayout()) ||
      (LABEL_KIND(Site) == POINTER_VTABLE &&
       match(V, m_PtrToInt(m_Value(Address))) && isVtable(Address)))
    return V;
  // The very value that was signed there has not been through memory since.
  for (CallInst *Sign : Signs.lookup({V, Slot})) {
    Value *Witness = Sign->getArgOperand(WitnessOperand);
    if (TrustsRegisters && Tree.dominates(Sign, &Call) && !mayFail(Witness) &&
        answersFor(Witness, Sign->getArgOperand(SiteOperand), Site))
      return Witness;
  }
  return nullptr;
}

Value *Folder::fold(CallInst &Call, Primitive P) {
  Value *V = Call.getArgOperand(ValueOperand);
  switch (P) {
  case Primitive::Check:
  case Primitive::Accept:
    return foldCheck(Call, P);
  case Primitive::Failed:
    return mayFail(V) ? nullptr : ConstantInt::getFalse(F.getContext());
  case Primitive::Arrived:
    return isTrusted(V) ? V : nullptr;
  case Primitive::Leaving:
    return (isa<Constant>(V) ? isStored(&Call) : mayLeave(Call)) ? nullptr : V;
  case Primitive::Table:
    return isa<Constant>(V) ? V : nullptr;
  default:
    return nullptr;
  }
}

bool Folder::isDead(CallInst &Call, Primitive P) {
  if (P == Primitive::Lend || P == Primitive::Resign)
    return match(Call.getArgOperand(P == Primitive::Lend ? 1 : SiteOperand),
                 m_Zero());
  uint64_t Number = 0;
  if (P == Primitive::Move)
    return match(Call.getArgOperand(0), m_ConstantInt(Number)) &&
           Number < WordSize;
  if (P != Primitive::Sign ||
      !match(Call.getArgOperand(SiteOperand), m_ConstantInt(Number)) ||
      (Number & SITE_SHARED))
    return false;
  // Each constructor of a hierarchy signs the same slot again.
  unsigned Reach = 256;
  for (Instruction *I = Call.getNextNode(); I && Reach--;
       I = I->getNextNode()) {
    auto *Next = dyn_cast<CallBase>(I);
    if (primitiveOf(I) == Primitive::Sign) {
      if (Next->getArgOperand(SlotOperand) == Call.getArgOperand(SlotOperand))
        return true;
    } else if (I->isAtomic() || I->isVolatile() ||
               (Next && !Next->onlyAccessesArgMemory())) {
      return false;
    }
  }
  return false;
}

bool Folder::run() {
  bool Changed = false;
  SmallVector<CallInst *> Questions, Writes;
  for (Instruction &I : instructions(F))
    if (std::optional<Primitive> P = primitiveOf(&I)) {
      auto &Call = cast<CallInst>(I);
      if (P == Primitive::Sign)
        Signs[{Call.getArgOperand(ValueOperand),
               Call.getArgOperand(SlotOperand)}]
            .push_back(&Call);
      (Call.getType()->isVoidTy() ? Writes : Questions).push_back(&Call);
    }
  for (CallInst *Call : Questions)
    if (Value *Answer = fold(*Call, kindOf(*Call))) {
      replace(*Call, Answer);
      Changed = true;
    }
  for (CallInst *Call : Writes)
    if (isDead(*Call, kindOf(*Call))) {
      replace(*Call, nullptr);
      Changed = true;
    }
  return Changed;
}

static PreservedAnalyses simplify(Function &F,
                                  FunctionAnalysisManager &Analyses) {
  if (none_of(instructions(F),
              [](Instruction &I) { return primitiveOf(&I).has_value(); }))
    return PreservedAnalyses::all();
  // A coroutine's registers are saved in its frame, on the heap.
  bool TrustsRegisters =
      !F.isPresplitCoroutine() && !F.callsFunctionThatReturnsTwice();
  DominatorTree &Tree = Analyses.getResult<DominatorTreeAnalysis>(F);
  bool Promoted = TrustsRegisters && promoteLocals(F, Tree);
  bool Folded = Folder(F, Tree, TrustsRegisters).run();
  if (!Promoted && !Folded)
    return PreservedAnalyses::all();
  PreservedAnalyses Kept = PreservedAnalyses::allInSet<CFGAnalyses>();
  Analyses.invalidate(F, Kept);
  if (Promoted)
    Kept.intersect(SROAPass(SROAOptions::PreserveCFG).run(F, Analyses));
  return Kept;
}

static const hauberk::FunctionStep<simplify>
    SimplifyStep("hauberk-pointers-simplify");
