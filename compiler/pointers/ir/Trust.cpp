// Follows each value that must be trusted back to where it comes from, and adds
// a claim wherever the machine code alone would not show what it is. A source
// that is none of the known kinds is left as it is, for the audit to refuse.

#include "pointers/ir/Trust.h"

#include "common/IR.h"
#include "common/Settings.h"
#include "pointers/ir/Instrument.h"
#include "target/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

namespace {

class Sources {
public:
  explicit Sources(Function &F) : F(F), CPU(Processor::of(F)) {}
  bool run();

private:
  void addNeeds(CallBase &Call);
  void follow(Value *V);
  void followLoad(LoadInst &Load);
  void keepConstants(PHINode &Phi);
  bool isOnStack(const Argument &A) const;
  Value *claim(Builder &B, Value *V, unsigned Kind);
  Value *claimLeaving(Builder &B, Value *V);
  void claimLeaving(Use &Operand);

  Function &F;
  const Processor &CPU;
  SetVector<Value *> Needed;
  SmallVector<LoadInst *> FromTables;
  bool Changed = false;
};

} // namespace

Value *Sources::claim(Builder &B, Value *V, unsigned Kind) {
  Changed = true;
  return B.as(V->getType(), CPU.claim(B, B.word(V), Kind));
}

/// It may err towards yes.
bool Sources::isOnStack(const Argument &A) const {
  unsigned Words = 0;
  for (const Argument &Each : ArrayRef<Argument>(F.arg_begin(), &A + 1))
    Words += wordsOf(Each);
  return Words > CPU.argumentRegisters(F);
}

/// Whether it leads into tables of code pointers. `IsPlain` stays true if the
/// machine code shows that, since they are all checked vtables.
static bool isTable(Value *Address, SmallPtrSetImpl<Value *> &Seen,
                    bool &IsPlain) {
  return allSources(Address, [&](Value *Source) {
    if (!Seen.insert(Source).second)
      return true;
    if (auto *Step = dyn_cast<GEPOperator>(Source))
      return isTable(Step->getPointerOperand(), Seen, IsPlain);
    if (auto *Step = dyn_cast<Operator>(Source);
        Step &&
        (Instruction::isCast(Step->getOpcode()) || isa<AddOperator>(Step)))
      return isTable(Step->getOperand(0), Seen, IsPlain);
    std::optional<Primitive> P = primitiveOf(Source);
    IsPlain &= P == Primitive::Check;
    auto *Global = dyn_cast<GlobalVariable>(Source);
    return Global ? Global->isConstant() : P || isa<ConstantData>(Source);
  });
}

/// LLVM turns a choice between 0 and 1 into the `bool` that makes it, which in
/// memory can be any byte.
static bool narrowBoolean(LoadInst &Load) {
  const MDNode *Range = Load.getMetadata(LLVMContext::MD_range);
  if (!Range || getConstantRangeFromMetadata(*Range).getActiveBits() != 1)
    return false;
  Load.setMetadata(LLVMContext::MD_range, nullptr);
  SmallVector<Use *> Uses(make_pointer_range(Load.uses()));
  Builder B = Builder::after(&Load);
  Value *Bit = B.CreateZExt(B.CreateIsNotNull(&Load), Load.getType());
  for (Use *U : Uses)
    U->set(Bit);
  return true;
}

/// Where the adjustment says that a member is virtual, a change of that bit
/// would make an offset of a function's address. This one faults instead.
static void boundOffset(Use &Offset) {
  constexpr uint64_t Nowhere = UINT64_C(1) << 55;
  Builder B(cast<Instruction>(Offset.getUser()));
  if (!isa<Constant>(Offset) && Offset->getType() == B.getInt64Ty())
    Offset.set(
        B.CreateSelect(B.CreateICmpULE(Offset, B.getInt64(LAST_VTABLE_OFFSET)),
                       Offset, B.getInt64(Nowhere)));
}

void Sources::followLoad(LoadInst &Load) {
  if (indexedTable(Load))
    return FromTables.push_back(&Load);
  Changed |= narrowBoolean(Load);
  // A member function pointer is an offset into the vtable.
  SmallVector<Use *> Offsets;
  Use *Base = &Load.getOperandUse(LoadInst::getPointerOperandIndex());
  while (auto *Step = dyn_cast<GetElementPtrInst>(Base->get())) {
    append_range(Offsets, make_pointer_range(Step->indices()));
    Base = &Step->getOperandUse(GetElementPtrInst::getPointerOperandIndex());
  }
  SmallPtrSet<Value *, 8> Seen;
  bool IsPlain = true;
  if (!isTable(Base->get(), Seen, IsPlain))
    return;
  for (Use *Offset : Offsets) {
    Needed.insert(*Offset);
    if (IsPlain && CPU.marksVirtualInAdjustment()) {
      boundOffset(*Offset);
      Changed = true;
    }
  }
  Needed.insert(Base->get());
  if (!IsPlain) {
    Builder B(cast<Instruction>(Base->getUser()));
    Base->set(claim(B, Base->get(), CLAIM_TABLE));
  }
}

/// After `case 0`, LLVM would take the switch's operand for a null pointer.
void Sources::keepConstants(PHINode &Phi) {
  for (BasicBlock *From : Phi.blocks()) {
    auto *Number = dyn_cast<ConstantInt>(Phi.getIncomingValueForBlock(From));
    BasicBlock *Before =
        From->size() == 1 ? From->getUniquePredecessor() : nullptr;
    auto *Switch = dyn_cast<SwitchInst>(From->getTerminator());
    if (!Switch && Before)
      Switch = dyn_cast<SwitchInst>(Before->getTerminator());
    if (!Number || Number->getBitWidth() != WordSize * CHAR_BIT || !Switch ||
        none_of(Switch->cases(), [&](auto &Case) {
          return APInt::isSameValue(Case.getCaseValue()->getValue(),
                                    Number->getValue());
        }))
      continue;
    Builder B(From->getTerminator());
    Phi.setIncomingValueForBlock(From, claim(B, Number, CLAIM_LEAVES));
  }
}

void Sources::follow(Value *V) {
  auto *Part = dyn_cast<ExtractValueInst>(V);
  auto *A = dyn_cast<Argument>(Part ? Part->getAggregateOperand() : V);
  if (A && isOnStack(*A)) {
    SmallVector<Use *> Uses(make_pointer_range(V->uses()));
    Builder B(&*F.front().getFirstNonPHIOrDbgOrAlloca());
    Value *Claimed =
        claim(B, Part ? B.CreateExtractValue(A, Part->getIndices()) : A,
              CLAIM_ARRIVED);
    for (Use *U : Uses)
      if (!isa<AllocaInst>(U->getUser()))
        U->set(Claimed);
  } else if (auto *Load = dyn_cast<LoadInst>(V)) {
    followLoad(*Load);
  } else if (auto *Joined = dyn_cast<IntrinsicInst>(V);
             Joined && is_contained({Intrinsic::fshl, Intrinsic::fshr},
                                    Joined->getIntrinsicID())) {
    // A packed record's pointer can lie in two of its words.
    Needed.insert_range(Joined->args());
  } else if (isa<PHINode, SelectInst, CastInst, FreezeInst, BinaryOperator,
                 GetElementPtrInst>(V)) {
    for (Use &Operand :
         drop_begin(cast<User>(V)->operands(), isa<SelectInst>(V))) {
      // A register that nothing has set holds what an intruder left there.
      if (isa<UndefValue>(Operand) && Operand->getType()->isIntOrPtrTy())
        Operand.set(Constant::getNullValue(Operand->getType()));
      Needed.insert(Operand);
    }
    if (auto *Phi = dyn_cast<PHINode>(V))
      keepConstants(*Phi);
    // LLVM makes arithmetic of a choice between two constants.
    if (auto *Choice = dyn_cast<SelectInst>(V))
      if (auto *Bit = dyn_cast<TruncInst>(Choice->getCondition()))
        if (auto *Flag = dyn_cast<LoadInst>(Bit->getOperand(0)))
          Changed |= narrowBoolean(*Flag);
  }
}

/// The entries, if it is loaded from a table that LLVM has made of a switch.
static ConstantArray *casesOf(Value *V) {
  auto *Load = dyn_cast<LoadInst>(V);
  GlobalVariable *Table = Load ? indexedTable(*Load) : nullptr;
  return Table && Table->getName().starts_with("switch.table")
             ? dyn_cast<ConstantArray>(Table->getInitializer())
             : nullptr;
}

static bool isMarked(Value *Source) {
  if (ConstantArray *Cases = casesOf(Source))
    return any_of(Cases->operand_values(), isMarked);
  if (auto *Cast = dyn_cast<PtrToIntOperator>(Source))
    Source = Cast->getPointerOperand();
  auto *Global = dyn_cast<GlobalValue>(Source->stripInBoundsConstantOffsets());
  return primitiveOf(Source) == Primitive::Leaving ||
         (Global && (Global->getValueType()->isFunctionTy() ||
                     Global->getName().starts_with("_ZTT")));
}

static bool isResultOfCall(Value *V) {
  auto *Call = dyn_cast<CallBase>(V);
  return Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm();
}

/// As allSources(), but also into the records that a member is taken from.
static bool allOrigins(Value *V, function_ref<bool(Value *)> Visit) {
  SmallSetVector<Value *, 4> Work;
  Work.insert(V);
  auto Follow = [&](Value *Source) {
    auto *Member = dyn_cast<ExtractValueInst>(Source);
    if (!Member)
      return Visit(Source);
    return allSources(Member->getAggregateOperand(), [&](Value *Record) {
      Value *Part = FindInsertedValue(Record, Member->getIndices());
      if (Part)
        Work.insert(Part);
      return Part ? !isa<UndefValue>(Part)
                  : isResultOfCall(Record) && !primitiveOf(Record);
    });
  };
  for (size_t Next = 0; Next < Work.size(); ++Next)
    if (!allSources(Work[Next], Follow))
      return false;
  return true;
}

/// Whether it is a code pointer on every path, and marked as one on some.
static bool isLeaving(Value *V) {
  bool IsMarked = false;
  auto IsTrusted = [&](Value *Source) {
    IsMarked |= isMarked(Source);
    return isa<Constant>(Source) || isResultOfCall(Source) || casesOf(Source);
  };
  return V->getType()->isIntOrPtrTy() && allOrigins(V, IsTrusted) && IsMarked;
}

Value *Sources::claimLeaving(Builder &B, Value *V) {
  Needed.insert(V);
  allOrigins(V, [&](Value *Source) { return Needed.insert(Source), true; });
  return claim(B, V, CLAIM_LEAVES);
}

/// A record in registers is an aggregate, of which each word counts alone.
void Sources::claimLeaving(Use &Operand) {
  Value *Whole = Operand;
  Type *T = Whole->getType();
  if (!T->isAggregateType() && !isLeaving(Whole))
    return;
  Builder B(cast<Instruction>(Operand.getUser()));
  if (!T->isAggregateType())
    return Operand.set(claimLeaving(B, Whole));
  uint64_t Count =
      T->isArrayTy() ? T->getArrayNumElements() : T->getStructNumElements();
  for (unsigned Index = 0; Index < Count; ++Index) {
    Value *Known = FindInsertedValue(Whole, Index);
    Value *Part = Known ? Known : B.CreateExtractValue(Whole, Index);
    if (isLeaving(Part))
      Operand.set(B.CreateInsertValue(Operand, claimLeaving(B, Part), Index));
    else if (!Known)
      RecursivelyDeleteTriviallyDeadInstructions(Part);
  }
}

/// A claim would keep a last call from being a tail call.
static bool comesFromLastCall(ReturnInst &Return) {
  Value *V = Return.getReturnValue();
  while (isa<PtrToIntInst, IntToPtrInst>(V) ||
         primitiveOf(V) == Primitive::Leaving)
    V = cast<User>(V)->getOperand(0);
  for (Instruction &I : drop_begin(reverse(*Return.getParent())))
    if (!isa<PtrToIntInst, IntToPtrInst, LifetimeIntrinsic>(I) &&
        primitiveOf(&I) != Primitive::Leaving)
      return &I == V && isa<CallBase>(V) && !primitiveOf(V);
  return false;
}

void Sources::addNeeds(CallBase &Call) {
  std::optional<Primitive> P = primitiveOf(&Call);
  if (P == Primitive::Sign || P == Primitive::Resign)
    Needed.insert(Call.getArgOperand(WitnessOperand));
  else if (P == Primitive::Accept)
    Needed.insert(Call.getArgOperand(EarlierOperand));
  else if (P == Primitive::Lend || P == Primitive::Leaving)
    Needed.insert(Call.getArgOperand(ValueOperand));
  else if (Call.isIndirectCall())
    Needed.insert(Call.getCalledOperand());
}

bool pointers::mayHandOver(const User *U) {
  const auto *Store = dyn_cast<StoreInst>(U);
  if (!Store)
    return false;
  const Value *Record = getUnderlyingObject(Store->getPointerOperand());
  // In a local function, LLVM turns `sret` into `noalias`.
  const auto *Result = dyn_cast<Argument>(Record);
  return Result
             ? Result->hasPointeeInMemoryValueAttr() || Result->hasNoAliasAttr()
             : isa<AllocaInst>(Record);
}

bool Sources::run() {
  SmallVector<CallBase *> Calls = allOf<CallBase>(F);
  for (CallBase *Call : Calls)
    addNeeds(*Call);
  // Without optimisation, the adjustment of a member pointer is marked too.
  for (GetElementPtrInst *Sum : allOf<GetElementPtrInst>(F))
    for (Use &Offset : Sum->indices())
      if (isa<ExtractValueInst>(Offset))
        claimLeaving(Offset);
  for (CallBase *Call : Calls)
    if (!isa<IntrinsicInst>(Call) && !Call->isInlineAsm() && !primitiveOf(Call))
      for (Use &Argument : Call->args())
        claimLeaving(Argument);
  for (ReturnInst *Return : allOf<ReturnInst>(F))
    if (!Return->getParent()->getTerminatingMustTailCall() &&
        Return->getReturnValue() && !comesFromLastCall(*Return))
      claimLeaving(Return->getOperandUse(0));
  for (StoreInst *Store : allOf<StoreInst>(F))
    if (mayHandOver(Store) &&
        Store->getValueOperand()->getType()->isIntOrPtrTy() &&
        !allSources(Store->getValueOperand(), IsaPred<Constant>))
      claimLeaving(Store->getOperandUse(0));
  for (size_t Next = 0; Next < Needed.size(); ++Next)
    follow(Needed[Next]);

  Fetcher Tables(ConstantExpr::getIntToPtr(
      ConstantInt::getSigned(Type::getInt64Ty(F.getContext()), INVALID_POINTER),
      PointerType::getUnqual(F.getContext())));
  for (LoadInst *Load : FromTables)
    Tables.replace(*Load, [](Constant *C) { return !isa<UndefValue>(C); });
  return Changed || !FromTables.empty();
}

bool pointers::showTrust(Function &F) {
  return !F.isDeclaration() && (Settings::of(F).recorded() & Pointers) &&
         Sources(F).run();
}
