// Follows each code pointer from its marker to its uses. Beside the value goes
// one bit, whether it is valid:
//
//   a store     signs it if so, and else erases the slot's tag
//   a call      needs it to be
//   a way out   (an argument or result) needs that if it points to code
//   the rest    does not care, so a comparison costs nothing

#include "pointers/ir/Instrument.h"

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
  Slot origin(Value *V, const Slot &Own, unsigned Depth = 0) const;
  Value *validity(Value *V);
  Value *computeValidity(Instruction &I);
  Value *validLoad(LoadInst &Load, ArrayRef<Slot> Types);
  Value *validLoaded(Value *V, Instruction &Marker, ArrayRef<Slot> Types);
  void store(StoreInst &Store, const Slot &S);
  void pass(CallBase &Call, Value *V, const Slot &S);

  ArrayRef<Mark> Marks;
  DenseMap<Value *, const Mark *> MarkOf;
  MapVector<Value *, const Slot *> Tracked;
  DenseMap<Value *, Value *> Validity;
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

Value *Flow::validLoad(LoadInst &Load, ArrayRef<Slot> Types) {
  const Slot &S = Types.front();
  Builder B = Builder::after(&Load);
  Value *Address = Load.getPointerOperand();
  if (isSpilledConstant(getUnderlyingObject(withoutMarkers(Address))))
    return B.getTrue();
  if (Load.getPointerAddressSpace())
    return B.accept(&Load, 0, S.Site | SITE_FOREIGN);
  if (Load.getType()->isPointerTy())
    return B.validAsAny(&Load, Address, Types);
  Value *Pointer = B.CreateExtractValue(&Load, 0);
  return B.validMember(Pointer, B.CreateExtractValue(&Load, 1), Address,
                       S.Site);
}

/// Clang folds some loads, and moves others into the arms of `?:`.
Value *Flow::validLoaded(Value *V, Instruction &Marker, ArrayRef<Slot> Types) {
  if (auto *Load = dyn_cast<LoadInst>(V))
    return validLoad(*Load, Types);
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    PHINode *Result =
        PHINode::Create(Type::getInt1Ty(V->getContext()),
                        Phi->getNumIncomingValues(), "", Phi->getIterator());
    for (BasicBlock *From : Phi->blocks())
      Result->addIncoming(validLoaded(Phi->getIncomingValueForBlock(From),
                                      *From->getTerminator(), Types),
                          From);
    return Result;
  }
  if (auto *Select = dyn_cast<SelectInst>(V))
    return Builder(&Marker).CreateSelect(
        Select->getCondition(),
        validLoaded(Select->getTrueValue(), *Select, Types),
        validLoaded(Select->getFalseValue(), *Select, Types));
  if (isa<Constant>(V) || Tracked.contains(V))
    return validity(V);
  return Builder(&Marker).accept(V, 0, Types.front().Site);
}

Value *Flow::computeValidity(Instruction &I) {
  if (const Mark *M = MarkOf.lookup(&I)) {
    const Slot &S = M->slot();
    if (M->Info.Operation == Op::Loaded)
      return validLoaded(M->operand(), I, M->Info.Slots);
    if (M->Info.Operation == Op::FromData)
      return Builder::after(&I).accept(&I, 0, S.Site | SITE_FOREIGN);
    Value *Before = validity(M->operand());
    if (M->Info.Operation != Op::Recast)
      return Before;
    Builder B = Builder::after(&I);
    return B.CreateAnd(Before,
                       B.accept(&I, MAKE_LABEL(POINTER_FUNCTION, 0), S.Site));
  }
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    std::optional<Marker> Address = markerOf(Load->getPointerOperand());
    // These have been checked in place, or need not be.
    if (Address && Address->Operation != Op::Source)
      return ConstantInt::getTrue(I.getContext());
    return validLoad(*Load, *Tracked[&I]);
  }
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *IfTrue = validity(Select->getTrueValue());
    Value *IfFalse = validity(Select->getFalseValue());
    return Builder::after(&I).CreateSelect(Select->getCondition(), IfTrue,
                                           IfFalse);
  }
  if (auto *Sum = dyn_cast<GetElementPtrInst>(&I))
    return validity(Sum->getPointerOperand());
  auto &Phi = cast<PHINode>(I);
  PHINode *Result =
      PHINode::Create(Type::getInt1Ty(I.getContext()),
                      Phi.getNumIncomingValues(), "", Phi.getIterator());
  Validity[&I] = Result;
  for (unsigned Index = 0; Index < Phi.getNumIncomingValues(); ++Index)
    Result->addIncoming(validity(Phi.getIncomingValue(Index)),
                        Phi.getIncomingBlock(Index));
  return Result;
}

Value *Flow::validity(Value *V) {
  if (!Tracked.contains(V))
    return ConstantInt::getTrue(V->getContext());
  if (Value *Known = Validity.lookup(V))
    return Known;
  Value *Result = computeValidity(*cast<Instruction>(V));
  return Validity[V] = Result;
}

/// The tag goes first, so that whoever sees the value finds it.
void Flow::store(StoreInst &Store, const Slot &S) {
  Value *V = Store.getValueOperand(), *Address = Store.getPointerOperand();
  Value *Ok = validity(V);
  Builder B(&Store);
  uint64_t Shared = Store.isSimple() ? 0 : SITE_SHARED;
  if (Store.getPointerAddressSpace())
    return B.lend(V, S.label(), Ok);
  if (V->getType()->isPointerTy())
    return B.sign(V, Address, S.Site | Shared, Ok);
  B.sign(B.CreateExtractValue(V, 0), Address, S.Site | Shared, Ok);
  B.sign(B.CreateExtractValue(V, 1), B.at(Address, WordSize),
         adjustmentSite(S.Site) | Shared, Ok);
}

static Texts textsOf(const Slot &Origin, const Slot &Own) {
  return {Origin.Text.Subject, Origin.Text.Allowance, Own.Text.Type};
}

void Flow::pass(CallBase &Call, Value *V, const Slot &S) {
  if (isa<IntrinsicInst>(Call) || primitiveOf(&Call) || markerOf(&Call))
    return;
  Value *Ok = validity(V);
  Builder B(&Call);
  B.require(Ok, V, textsOf(origin(V, S), S),
            Call.getCalledOperand() == V ? Purpose::Call : Purpose::Escape);
  // The callee may fetch a variadic argument as any type.
  if (is_contained(
          drop_begin(Call.args(), Call.getFunctionType()->getNumParams()), V))
    B.lend(V, LENT_AS_DATA, Ok);
}

void Flow::run() {
  for (const Mark &M : Marks) {
    Op Operation = M.Info.Operation;
    if (Operation < Op::Source && Operation != Op::ToData)
      track(M.Call, M.slot());
    else if (is_contained({Op::Source, Op::Arrived, Op::Leaves, Op::Used},
                          Operation))
      for (User *U : M.Call->users())
        if (isa<LoadInst>(U) && U->getType()->isStructTy() &&
            M.Info.Slots.size() == 2 && M.slot().kind() == POINTER_MEMBER)
          track(U, M.slot());
  }

  for (const Mark &M : Marks) {
    Op Operation = M.Info.Operation;
    if (Operation == Op::ToData || Operation == Op::Relaxed) {
      Value *Ok = validity(M.operand());
      Builder::after(M.Call).lend(
          M.Call, Operation == Op::ToData ? LENT_AS_DATA : M.slot().label(),
          Ok);
    } else if (Operation == Op::Loaded) {
      addTarget(M.operand(), M.slot().label(), M.slot().Text.Type);
    } else if (Operation == Op::Value && M.slot().OwnLabel) {
      addTarget(withoutMarkers(M.Call), M.slot().label(), M.slot().Text.Type);
      addTarget(withoutMarkers(M.Call), M.slot().OwnLabel, "");
    }
  }

  for (auto [V, S] : Tracked) {
    SmallSetVector<User *, 4> Users(from_range, V->users());
    for (User *U : Users) {
      if (auto *Store = dyn_cast<StoreInst>(U);
          Store && Store->getValueOperand() == V) {
        store(*Store, *S);
      } else if (!V->getType()->isPointerTy()) {
        continue;
      } else if (auto *Call = dyn_cast<CallBase>(U)) {
        pass(*Call, V, *S);
      } else if (auto *Return = dyn_cast<ReturnInst>(U)) {
        Value *Ok = validity(V);
        Builder(Return).require(Ok, V, textsOf(origin(V, *S), *S),
                                Purpose::Escape);
      }
    }
  }
}

void hauberk::pointers::instrumentValues(ArrayRef<Mark> Marks) {
  Flow(Marks).run();
}
