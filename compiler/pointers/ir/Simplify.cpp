// Removes the primitives that optimisation has made needless.

#include "common/Step.h"
#include "pointers/ir/Primitives.h"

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
/// signed and its label, and the local itself can then move to one too.
static void keepTagsInRegisters(AllocaInst &Local, const Accesses &Found,
                                SmallVectorImpl<AllocaInst *> &Shadows) {
  NumTagsInRegisters += Found.size();
  DenseMap<int64_t, std::pair<AllocaInst *, AllocaInst *>> Tags;
  for (auto [Call, Offset] : Found) {
    auto &[Signed, Label] = Tags[Offset];
    if (!Signed) {
      Builder Entry(&Local);
      for (AllocaInst **Shadow : {&Signed, &Label}) {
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
      replace(*Call, nullptr);
      continue;
    }
    Value *Same = B.CreateICmpEQ(V, B.CreateLoad(B.getInt64Ty(), Signed));
    Value *Result = B.CreateSelect(Same, B.CreateLoad(B.getInt64Ty(), Label),
                                   B.getInt64(0));
    if (P == Primitive::Valid)
      Result = B.emit(Primitive::Accept,
                      {V, Result, Call->getArgOperand(SiteOperand)});
    replace(*Call, Result);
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

/// Whether a label that is either the site's or none is the first.
static Value *isLabel(Value *Label, uint64_t Site, Builder &B) {
  uint64_t Wanted = Site & LABEL_MASK;
  Value *Condition = nullptr;
  if (match(Label, m_SpecificInt(Wanted)))
    return B.getTrue();
  // Any other condition may be that the local was written in another way.
  if (match(Label,
            m_Select(m_Value(Condition), m_SpecificInt(Wanted), m_Zero())) &&
      primitiveOf(Condition) && !(Site & SITE_FOREIGN))
    return Condition;
  return nullptr;
}

static bool isInConstant(Value *Slot, const DataLayout &Layout) {
  APInt Offset(64, 0);
  auto *Global =
      dyn_cast<GlobalVariable>(Slot->stripAndAccumulateConstantOffsets(
          Layout, Offset, /*AllowNonInbounds=*/true));
  return Global && Global->isConstant() && !Global->hasSection() &&
         Offset.ult(Layout.getTypeAllocSize(Global->getValueType()));
}

namespace {

class Folder {
public:
  Folder(Function &F, DominatorTree &Tree, bool TrustsRegisters)
      : F(F), Tree(Tree), TrustsRegisters(TrustsRegisters) {}
  bool run();

private:
  Value *fold(CallInst &Call, Primitive P);
  bool isDead(CallInst &Call, Primitive P);

  Function &F;
  DominatorTree &Tree;
  const bool TrustsRegisters;
  /// By value and slot.
  DenseMap<std::pair<Value *, Value *>, TinyPtrVector<CallInst *>> Signs;
};

} // namespace

Value *Folder::fold(CallInst &Call, Primitive P) {
  Builder B(&Call);
  Value *V = Call.getArgOperand(ValueOperand);
  uint64_t Site = 0;
  if (!match(Call.getArgOperand(SiteOperand), m_ConstantInt(Site)))
    return nullptr;
  if (LABEL_KIND(Site) <= POINTER_MEMBER && match(V, m_Zero()))
    return B.getTrue();
  if (P == Primitive::Accept)
    return isLabel(Call.getArgOperand(SlotOperand), Site, B);

  Value *Slot = Call.getArgOperand(SlotOperand);
  if (isInConstant(Slot, F.getDataLayout()))
    return B.getTrue();
  // The very value that was signed there has not been through memory since.
  for (CallInst *Sign : Signs.lookup({V, Slot})) {
    uint64_t Label = 0;
    if (!TrustsRegisters || !Tree.dominates(Sign, &Call) ||
        !match(Sign->getArgOperand(SiteOperand), m_ConstantInt(Label)))
      continue;
    if (Label && (Label & LABEL_MASK) == (Site & LABEL_MASK))
      return B.getTrue();
  }
  return nullptr;
}

bool Folder::isDead(CallInst &Call, Primitive P) {
  if (P == Primitive::Lend || P == Primitive::Resign)
    return match(Call.getArgOperand(Call.arg_size() - 1), m_Zero());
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
      (P == Primitive::Valid || P == Primitive::Accept ? Questions : Writes)
          .push_back(&Call);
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
