// The fills of variables, temporaries and alloca.

#include "zero/place/Place.h"

#include "zero/Explain.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

namespace {

/// A stack object, or the slot of the function's result.
struct Local {
  bool IsSkipped = false;
  StringRef Subject;
  DebugLoc Declared;
  /// Its life begins after each of these.
  SmallVector<Instruction *, 1> Births;
  bool IsScalar = false;
  Instruction *UnwrittenRead = nullptr;
};

class Placer {
public:
  explicit Placer(Sites &Made) : Made(Made), F(Made.F) {}
  void run();

private:
  void collect(Instruction &I);
  bool isAlwaysBorn(AllocaInst &Variable, const Local &Known);
  void survey(AllocaInst &Variable, Local &Known);
  void placeScalar(AllocaInst &Variable, const Local &Known);
  void placeLocal(Value &Object, Local &Known);

  Sites &Made;
  Function &F;
  MapVector<Value *, Local> Locals;
  std::optional<DominatorTree> Dominators;
};

} // namespace

/// A load that can follow a birth with no store between them.
static Instruction *findUnwrittenRead(AllocaInst &Variable,
                                      ArrayRef<Instruction *> Births) {
  constexpr size_t MostBlocks = 500;
  SmallMapVector<BasicBlock *, SmallVector<Instruction *, 4>, 8> Steps;
  for (Instruction *Birth : Births)
    Steps[Birth->getParent()].push_back(Birth);
  for (User *U : Variable.users())
    if (auto *I = cast<Instruction>(U); isa<LoadInst, StoreInst>(I))
      Steps[I->getParent()].push_back(I);

  // The blocks that end with it written, and those that end with it unwritten.
  SmallDenseMap<BasicBlock *, bool, 8> EndsWritten;
  SmallVector<Instruction *> Firsts;
  for (auto &[Block, Own] : Steps) {
    sort(Own, [](Instruction *A, Instruction *B) { return A->comesBefore(B); });
    if (isa<LoadInst>(Own.front()))
      Firsts.push_back(Own.front());
    for (Instruction *I : Own)
      if (!isa<LoadInst>(I))
        EndsWritten[Block] = isa<StoreInst>(I);
      else if (!EndsWritten.lookup_or(Block, true))
        return I;
  }
  if (all_of(make_second_range(EndsWritten),
             [](bool Written) { return Written; }))
    return nullptr;

  SmallPtrSet<BasicBlock *, 16> Seen;
  for (Instruction *Load : reverse(Firsts)) {
    SmallVector<BasicBlock *> Todo{Load->getParent()};
    while (!Todo.empty()) {
      for (BasicBlock *Before : predecessors(Todo.pop_back_val())) {
        if (!EndsWritten.lookup_or(Before, true) || Seen.size() > MostBlocks)
          return Load;
        if (!EndsWritten.contains(Before) && Seen.insert(Before).second)
          Todo.push_back(Before);
      }
    }
  }
  return nullptr;
}

/// Whether no jump passes the declaration by.
bool Placer::isAlwaysBorn(AllocaInst &Variable, const Local &Known) {
  if (Known.Births.empty())
    return false;
  Instruction *Birth = Known.Births.front();
  if (Birth->isLifetimeStartOrEnd())
    return true;
  if (!Dominators)
    Dominators.emplace(F);
  return all_of(Variable.uses(),
                [&](Use &U) { return Dominators->dominates(Birth, U); });
}

/// Changes nothing, since the order of a block's instructions is costly to
/// renew.
void Placer::survey(AllocaInst &Variable, Local &Known) {
  if (!isAlwaysBorn(Variable, Known))
    Known.Births.push_back(Variable.getParent() == Made.Body->getParent() &&
                                   Variable.comesBefore(Made.Body)
                               ? Made.Body
                               : &Variable);
  Known.IsScalar = Variable.isStaticAlloca() && !Variable.isArrayAllocation() &&
                   Variable.getAllocatedType()->isSingleValueType() &&
                   isAllocaPromotable(&Variable);
  if (Known.IsScalar)
    Known.UnwrittenRead = findUnwrittenRead(Variable, Known.Births);
}

/// It will live in a register, where a zero costs next to nothing. A memset
/// would hide from the analysis which pointer or length it holds.
void Placer::placeScalar(AllocaInst &Variable, const Local &Known) {
  Instruction *Store = nullptr;
  for (Instruction *Birth : Known.Births) {
    IRBuilder<> B(Birth->getNextNode());
    B.SetCurrentDebugLocation(Birth->getDebugLoc());
    Store = B.CreateAlignedStore(
        Constant::getNullValue(Variable.getAllocatedType()), &Variable,
        Variable.getAlign());
  }
  if (Made.Explains) {
    Store->setDebugLoc(Known.Declared);
    reportScalar(Known.Subject.empty() ? "a variable" : Known.Subject, *Store,
                 *Known.UnwrittenRead);
  }
}

void Placer::placeLocal(Value &Object, Local &Known) {
  auto *Variable = dyn_cast<AllocaInst>(&Object);
  Type *Element = Variable ? Variable->getAllocatedType()
                           : cast<Argument>(Object).getParamStructRetType();
  if (Known.IsSkipped || !Element || Object.use_empty())
    return;
  if (Known.IsScalar) {
    if (Known.UnwrittenRead)
      placeScalar(*Variable, Known);
    return;
  }
  const DataLayout &Sizes = F.getDataLayout();
  TypeSize Size = Sizes.getTypeAllocSize(Element);
  if (Size.isZero() || Known.Births.empty())
    return;
  bool IsAlloca = Variable && Variable->isArrayAllocation();
  if (!Known.Declared)
    Known.Declared = Known.Births.front()->getDebugLoc();
  CallInst *Site = Made.add(!Known.Subject.empty() ? Known.Subject
                            : IsAlloca             ? "a block on the stack"
                            : Size.isScalable()
                                ? "a scalable vector"
                                : "a stack object of " +
                                      utostr(Size.getFixedValue()) + " bytes",
                            Known.Declared);
  for (Instruction *Birth : Known.Births) {
    IRBuilder<> B(Birth->getNextNode());
    B.SetCurrentDebugLocation(Birth->getDebugLoc());
    Value *Length = B.CreateTypeSize(B.getInt64Ty(), Size);
    if (IsAlloca)
      Length = B.CreateMul(
          B.CreateZExtOrTrunc(Variable->getArraySize(), B.getInt64Ty()),
          Length);
    B.CreateMemSet(&Object, Site, Length, Object.getPointerAlignment(Sizes));
  }
}

void Placer::collect(Instruction &I) {
  if (auto *Variable = dyn_cast<AllocaInst>(&I)) {
    auto *Size = dyn_cast<Instruction>(Variable->getArraySize());
    Locals[&I].IsSkipped |= Size && declarationAt(*Size);
  }
  if (auto *Start = dyn_cast<LifetimeIntrinsic>(&I);
      Start && Start->getIntrinsicID() == Intrinsic::lifetime_start &&
      isa<AllocaInst>(I.getOperand(0)))
    Locals[I.getOperand(0)].Births.push_back(&I);
  std::optional<StringRef> Text = declarationAt(I);
  if (!Text || !I.getType()->isVoidTy() ||
      !isa<AllocaInst, Argument>(I.getOperand(0)))
    return;
  Value *Object = I.getOperand(0);
  // The call keeps its place as a birth, but is no use of the object.
  I.setOperand(0, PoisonValue::get(Object->getType()));
  Local &Known = Locals[Object];
  auto Kind = static_cast<Declaration>(Text->front());
  Known.IsSkipped |= Kind == Declaration::Skipped;
  Known.Subject = Text->drop_front();
  Known.Declared = I.getDebugLoc();
  if (Kind == Declaration::Birth &&
      (Known.Births.empty() || isa<Argument>(Object)))
    Known.Births.push_back(&I);
}

void Placer::run() {
  for (Instruction &I : instructions(F))
    collect(I);
  for (auto &[Object, Known] : Locals)
    if (auto *Variable = dyn_cast<AllocaInst>(Object))
      survey(*Variable, Known);
  for (auto &[Object, Known] : Locals)
    placeLocal(*Object, Known);
}

void zero::placeOnStack(Sites &Made) { Placer(Made).run(); }
