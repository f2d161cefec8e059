// Follows each code pointer from its marker to its uses. Beside the value goes
// its witness (Primitives.h), here in the value's own type:
//
//   a store     signs the witness, which erases the slot's tag if it is invalid
//   a call      needs it to be valid, and calls it
//   a way out   (an argument or result) needs that if it points to code
//   the rest    takes the value, so a comparison costs nothing

#include "pointers/ir/Instrument.h"

#include "common/Dispatch.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk::pointers;

namespace {

class Flow {
public:
  explicit Flow(ArrayRef<Mark> Marks);
  void run();

private:
  void track(Value *V, const Slot &S);
  void trackReloads(Value *Address, Type *T, const Slot &S);
  void trackForwarded(const Mark &Parameter);
  Slot origin(Value *V, const Slot &Own, unsigned Depth = 0) const;
  Value *witness(Value *V);
  Value *witnessAt(Builder &B, Value *V, const Slot &S);
  Value *computeWitness(Instruction &I);
  Value *markedWitness(const Mark &M);
  Value *checkLoaded(Value *V, Instruction &Marker, ArrayRef<Slot> Types);
  void store(StoreInst &Store, const Slot &S);
  Value *require(Builder &B, Value *V, const Slot &S, Purpose How);
  void pass(CallBase &Call, Value *V, const Slot &S);
  void use(User *U, Value *V, const Slot &S);

  ArrayRef<Mark> Marks;
  DenseMap<Value *, const Mark *> MarkOf;
  MapVector<Value *, const Slot *> Tracked;
  DenseMap<Value *, Value *> Witnesses;
};

} // namespace

Flow::Flow(ArrayRef<Mark> Marks) : Marks(Marks) {
  for (const Mark &M : Marks)
    if (M.Info.Operation < Op::Source)
      MarkOf[M.Call] = &M;
}

void Flow::track(Value *V, const Slot &S) {
  if (!Tracked.insert({V, &S}).second)
    return;
  for (User *U : V->users()) {
    if (isa<PHINode, SelectInst, GetElementPtrInst>(U))
      track(U, S);
    else if (auto *Store = dyn_cast<StoreInst>(U);
             Store && Store->getValueOperand() == V)
      trackReloads(Store->getPointerOperand(), V->getType(), S);
  }
}

/// Clang keeps results and the like in temporaries, and loads them unmarked.
void Flow::trackReloads(Value *Address, Type *T, const Slot &S) {
  if (!isa<AllocaInst>(Address))
    return;
  for (User *U : Address->users())
    if (auto *Load = dyn_cast<LoadInst>(U);
        Load && Load->getType() == T && none_of(Load->users(), [&](User *Next) {
          const Mark *M = MarkOf.lookup(Next);
          return M && M->Info.Operation == Op::Loaded;
        }))
      track(Load, S);
}

/// An inherited constructor passes its parameters on with no expression.
void Flow::trackForwarded(const Mark &Parameter) {
  if (!Parameter.isOfLonePointer())
    return;
  for (User *U : Parameter.operand()->users())
    if (isa<LoadInst>(U) && U->hasOneUse() && isa<CallBase>(U->user_back()) &&
        !markerOf(U->user_back()) && !primitiveOf(U->user_back()))
      track(U, Parameter.slot());
}

/// Its type is the most that can be said of any other function pointer.
static bool hasName(const Slot &S) {
  StringRef Allowance = S.Text.Allowance;
  return !Allowance.empty() &&
         (S.kind() == POINTER_VTABLE || !Allowance.starts_with("type:"));
}

/// The slot with a name that a value came from, through casts and locals. Else
/// the first on its way whose type has one.
Slot Flow::origin(Value *V, const Slot &Own, unsigned Depth) const {
  constexpr unsigned Deepest = 6;
  if (hasName(Own) || Depth == Deepest)
    return Own;
  SmallVector<Value *> Sources;
  if (const Mark *M = MarkOf.lookup(V))
    Sources.push_back(M->operand());
  if (auto *Phi = dyn_cast<PHINode>(V))
    append_range(Sources, Phi->incoming_values());
  if (auto *Load = dyn_cast<LoadInst>(V);
      Load && isa<AllocaInst>(Load->getPointerOperand()))
    for (User *U : Load->getPointerOperand()->users())
      if (auto *Store = dyn_cast<StoreInst>(U))
        Sources.push_back(Store->getValueOperand());
  Slot Typed = Own;
  for (Value *Source : Sources) {
    const Slot *Known = Tracked.lookup(Source);
    Slot Found = origin(Source, Known ? *Known : Own, Depth + 1);
    if (hasName(Found))
      return Found;
    if (!Found.Text.Allowance.empty())
      Typed = Found;
  }
  return Typed;
}

static Value *pairOf(Builder &B, Type *T, std::pair<Value *, Value *> Words) {
  return B.CreateInsertValue(
      B.CreateInsertValue(PoisonValue::get(T), Words.first, 0), Words.second,
      1);
}

/// The witness that a check in place has just stored, for a word of `Load`.
static Value *storedWitness(LoadInst &Load, int64_t Word) {
  std::optional<Marker> Address = markerOf(Load.getPointerOperand());
  if (!Address || Address->Operation != Op::Used)
    return nullptr;
  Value *Object = withoutMarkers(Load.getPointerOperand());
  for (Instruction *I = Load.getPrevNode(); I; I = I->getPrevNode()) {
    if (!I->mayWriteToMemory() || markerOf(I) || primitiveOf(I))
      continue;
    auto *Store = dyn_cast<StoreInst>(I);
    if (!Store || !Store->getValueOperand()->getType()->isIntegerTy(64))
      break;
    std::optional<int64_t> Offset =
        Store->getPointerOperand()->getPointerOffsetFrom(Object,
                                                         Load.getDataLayout());
    if (Offset == Word * WordSize)
      return Store->getValueOperand();
    if (Offset != (1 - Word) * WordSize)
      break;
  }
  return nullptr;
}

/// For a load that has been checked in place, or need not be.
static Value *trustLoad(LoadInst &Load) {
  Builder B = Builder::after(&Load);
  if (Load.getType()->isPointerTy())
    return B.as(Load.getType(), B.arrived(&Load));
  // Without optimisation, a member pointer would pass through its temporary.
  // A claim lets the audit follow its adjustment too, which no branch uses.
  std::optional<Marker> Address = markerOf(Load.getPointerOperand());
  auto Word = [&](unsigned Index) {
    if (Value *Stored = storedWitness(Load, Index))
      return B.leaving(Stored);
    Value *Arrived = B.arrived(B.CreateExtractValue(&Load, Index));
    return Address && Address->Operation == Op::Leaves ? B.leaving(Arrived)
                                                       : Arrived;
  };
  return pairOf(B, Load.getType(), {Word(0), Word(1)});
}

static Value *checkLoad(LoadInst &Load, ArrayRef<Slot> Types) {
  const Slot &S = Types.front();
  Value *Address = Load.getPointerOperand();
  if (isSpilledConstant(getUnderlyingObject(withoutMarkers(Address))))
    return Load.getType()->isPointerTy() ? &Load : trustLoad(Load);
  Builder B = Builder::after(&Load);
  Type *T = Load.getType();
  if (Load.getPointerAddressSpace() && T->isPointerTy())
    return B.as(T, B.accept(&Load, S.Site | SITE_FOREIGN));
  if (T->isPointerTy())
    return B.as(T, B.checkAsAny(&Load, Address, Types));
  Value *Pointer = B.CreateExtractValue(&Load, 0);
  return pairOf(
      B, T,
      B.checkMember(Pointer, B.CreateExtractValue(&Load, 1), Address, S.Site));
}

/// Clang folds some loads, and moves others into the arms of `?:`.
Value *Flow::checkLoaded(Value *V, Instruction &Marker, ArrayRef<Slot> Types) {
  if (auto *Load = dyn_cast<LoadInst>(V))
    return checkLoad(*Load, Types);
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    PHINode *Result = PHINode::Create(V->getType(), Phi->getNumIncomingValues(),
                                      "", Phi->getIterator());
    for (BasicBlock *From : Phi->blocks())
      Result->addIncoming(checkLoaded(Phi->getIncomingValueForBlock(From),
                                      *From->getTerminator(), Types),
                          From);
    return Result;
  }
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Value *IfTrue = checkLoaded(Select->getTrueValue(), *Select, Types);
    Value *IfFalse = checkLoaded(Select->getFalseValue(), *Select, Types);
    return Builder(&Marker).CreateSelect(Select->getCondition(), IfTrue,
                                         IfFalse);
  }
  if (isa<Constant>(V) || Tracked.contains(V))
    return witness(V);
  Builder B(&Marker);
  return B.as(V->getType(), B.accept(V, Types.front().Site));
}

Value *Flow::markedWitness(const Mark &M) {
  Op Operation = M.Info.Operation;
  uint64_t Site = M.slot().Site;
  if (Operation == Op::Loaded)
    return checkLoaded(M.operand(), *M.Call, M.Info.Slots);
  Value *Before = Operation == Op::FromData ? nullptr : witness(M.operand());
  Builder B = Builder::after(M.Call);
  Type *T = M.Call->getType();
  if (!Before)
    return B.as(T, B.accept(M.Call, Site | SITE_FOREIGN));
  if (Operation != Op::Recast)
    return Before;
  Value *Word = B.word(Before);
  return B.as(
      T, B.emit(Primitive::Accept,
                {Word, Word, B.getInt64(Site),
                 B.getInt64(MAKE_LABEL(POINTER_FUNCTION, 0)), B.getTrue()}));
}

Value *Flow::computeWitness(Instruction &I) {
  if (const Mark *M = MarkOf.lookup(&I))
    return markedWitness(*M);
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    std::optional<Marker> Address = markerOf(Load->getPointerOperand());
    return Address && Address->Operation != Op::Source
               ? trustLoad(*Load)
               : checkLoad(*Load, *Tracked[&I]);
  }
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *IfTrue = witness(Select->getTrueValue());
    Value *IfFalse = witness(Select->getFalseValue());
    return Builder::after(&I).CreateSelect(Select->getCondition(), IfTrue,
                                           IfFalse);
  }
  if (auto *Sum = dyn_cast<GetElementPtrInst>(&I)) {
    Value *Base = witness(Sum->getPointerOperand());
    Builder B = Builder::after(&I);
    Instruction *Moved = B.Insert(Sum->clone());
    Moved->setOperand(0, Base);
    Value *Result = B.arrived(Moved);
    return B.as(I.getType(),
                B.CreateSelect(B.failed(Base), B.invalid(), Result));
  }
  auto &Phi = cast<PHINode>(I);
  PHINode *Result = PHINode::Create(I.getType(), Phi.getNumIncomingValues(), "",
                                    Phi.getIterator());
  Witnesses[&I] = Result;
  for (unsigned Index = 0; Index < Phi.getNumIncomingValues(); ++Index) {
    Value *Incoming = witness(Phi.getIncomingValue(Index));
    Result->addIncoming(Incoming, Phi.getIncomingBlock(Index));
  }
  return Result;
}

Value *Flow::witness(Value *V) {
  if (Value *Known = Witnesses.lookup(V))
    return Known;
  Value *Result = V;
  if (Tracked.contains(V))
    Result = computeWitness(*cast<Instruction>(V));
  else if (auto *Load = dyn_cast<LoadInst>(V))
    Result = trustLoad(*Load);
  return Witnesses[V] = Result;
}

/// A coroutine may be suspended on the way, and keep the witness in its frame.
Value *Flow::witnessAt(Builder &B, Value *V, const Slot &S) {
  Value *Witness = witness(V);
  auto *Made = dyn_cast<Instruction>(Witness);
  Function &F = *B.GetInsertBlock()->getParent();
  if (!F.isPresplitCoroutine() || !Made || !V->getType()->isPointerTy() ||
      Made->getParent() == B.GetInsertBlock())
    return Witness;
  Value *Place = Builder(&F.front().front()).CreateAlloca(V->getType());
  Builder::after(Made).sign(Made, Place, S.label(), Made);
  return B.as(V->getType(), B.check(Made, Place, S.label()));
}

/// The tag goes first, so that whoever sees the value finds it.
void Flow::store(StoreInst &Store, const Slot &S) {
  Value *V = Store.getValueOperand(), *Address = Store.getPointerOperand();
  Builder B(&Store);
  Value *Witness = witnessAt(B, V, S);
  uint64_t Site = S.Site | (Store.isSimple() ? 0 : SITE_SHARED);
  if (V->getType()->isPointerTy())
    return Store.getPointerAddressSpace() ? B.lend(Witness, S.label())
                                          : B.sign(V, Address, Site, Witness);
  for (unsigned Part : {0, 1}) {
    Value *Word = B.CreateExtractValue(V, Part);
    B.sign(Word, B.at(Address, Part * WordSize),
           Part ? adjustmentSite(Site) : Site,
           B.CreateExtractValue(Witness, Part));
  }
}

Value *Flow::require(Builder &B, Value *V, const Slot &S, Purpose How) {
  Texts From = origin(V, S).Text;
  return B.require(witnessAt(B, V, S), V,
                   {From.Subject, From.Allowance, S.Text.Type}, How);
}

void Flow::pass(CallBase &Call, Value *V, const Slot &S) {
  if (isa<IntrinsicInst>(Call) || primitiveOf(&Call) || markerOf(&Call))
    return;
  Builder B(&Call);
  Value *Trusted = require(
      B, V, S, Call.getCalledOperand() == V ? Purpose::Call : Purpose::Escape);
  // The callee may fetch a variadic argument as any type.
  if (is_contained(
          drop_begin(Call.args(), Call.getFunctionType()->getNumParams()), V))
    B.lend(witnessAt(B, V, S), LENT_AS_DATA);
  for (Use &Operand : Call.operands()) {
    if (Operand != V)
      continue;
    bool Leaves = !Call.isCallee(&Operand) || hauberk::isDispatched(Call);
    Operand.set(B.as(V->getType(), Leaves ? B.leaving(Trusted) : Trusted));
  }
}

/// Whether it is a member function pointer that has been checked to be called
/// or passed.
static bool isOnItsWay(Value *V) {
  auto *Load = dyn_cast<LoadInst>(V);
  std::optional<Marker> Address =
      Load ? markerOf(Load->getPointerOperand()) : std::nullopt;
  return Address &&
         is_contained({Op::Used, Op::Leaves, Op::Operand}, Address->Operation);
}

void Flow::use(User *U, Value *V, const Slot &S) {
  if (auto *Store = dyn_cast<StoreInst>(U);
      Store && Store->getValueOperand() == V)
    store(*Store, S);
  if (!V->getType()->isPointerTy()) {
    if (isOnItsWay(V) && isa<ExtractValueInst, StoreInst>(U))
      U->replaceUsesOfWith(V, witness(V));
  } else if (auto *Call = dyn_cast<CallBase>(U)) {
    pass(*Call, V, S);
  } else if (auto *Return = dyn_cast<ReturnInst>(U)) {
    Builder B(Return);
    Return->setOperand(
        0, B.as(V->getType(), B.leaving(require(B, V, S, Purpose::Escape))));
  }
}

void Flow::run() {
  for (const Mark &M : Marks) {
    Op Operation = M.Info.Operation;
    if (Operation < Op::Source && Operation != Op::ToData)
      track(M.Call, M.slot());
    else if (Operation == Op::Forwarded)
      trackForwarded(M);
    else if (is_contained(
                 {Op::Source, Op::Arrived, Op::Leaves, Op::Operand, Op::Used},
                 Operation))
      for (User *U : M.Call->users())
        if (isa<LoadInst>(U) && U->getType()->isStructTy() &&
            M.Info.Slots.size() == 2 && M.slot().kind() == POINTER_MEMBER)
          track(U, M.slot());
  }

  // Before any witness is made, which is a use too.
  SetVector<std::pair<Value *, User *>> Uses;
  for (Value *V : Tracked.keys())
    for (User *U : V->users())
      Uses.insert({V, U});

  for (const Mark &M : Marks) {
    Op Operation = M.Info.Operation;
    if (Operation == Op::ToData || Operation == Op::Relaxed) {
      Value *Witness = witness(M.operand());
      Builder::after(M.Call).lend(
          Witness, Operation == Op::ToData ? LENT_AS_DATA : M.slot().label());
    } else if (Operation == Op::Loaded) {
      addTarget(M.operand(), M.slot().label(), M.slot().Text.Type);
    } else if (Operation == Op::Value && M.slot().OwnLabel) {
      addTarget(withoutMarkers(M.Call), M.slot().label(), M.slot().Text.Type);
      addTarget(withoutMarkers(M.Call), M.slot().OwnLabel, "");
    }
  }

  for (auto [V, U] : Uses)
    use(U, V, *Tracked[V]);
}

void hauberk::pointers::instrumentValues(ArrayRef<Mark> Marks) {
  Flow(Marks).run();
}
