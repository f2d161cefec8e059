// The events of instructions. Whatever is not known here is an escape.

#include "target/Target.h"
#include "zero/analysis/Collector.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

Collector::Collector(Analysis &Whole, View &V, Value &Root, bool IsParameter)
    : Whole(Whole), V(V), Root(Root) {
  Found.Root = &Root;
  Found.IsParameter = IsParameter;
  if (auto *Local = dyn_cast<AllocaInst>(&Root)) {
    Found.Size =
        V.Scalars.getMulExpr(V.length(Local->getArraySize(), Local),
                             V.size(Local->getDataLayout().getTypeAllocSize(
                                 Local->getAllocatedType())));
  }
  for (User *U : Root.users())
    if (auto *Fill = dyn_cast<CallInst>(U); !IsParameter && isBlockFill(U))
      Found.Size = V.length(Fill->getArgOperand(BlockSize), Fill);
}

const SCEV *Collector::sizeOf(Type *T) {
  return V.size(V.function().getDataLayout().getTypeStoreSize(T));
}

Event &Collector::add(Event E) {
  if (!V.Dominators.isReachableFromEntry(E.At->getParent()))
    return Discarded;
  Busy.insert(E.At->getParent());
  return Found.Events.emplace_back(std::move(E));
}

Event &Collector::addAfter(Event::Action Does, Instruction &At, Extent Where) {
  auto *Invoke = dyn_cast<InvokeInst>(&At);
  return add({Does, &At, Where, Invoke ? Invoke->getNormalDest() : nullptr});
}

void Collector::read(Exposure E) {
  Event &Read = add({Event::Read, E.At});
  Read.Exposes = Whole.keep(std::move(E));
}

void Collector::escape(Instruction &At) {
  read({&At});
  add({Event::Escape, &At});
}

Event &Collector::touch(Instruction &At, Extent Where) {
  Event &Touch = add({Event::Touch, &At});
  Touch.Reach = constantOf(Where.Start) ? Bytes() : V.hull(Where);
  return Touch;
}

static bool hasZeroByte(const Value *Content, int64_t Length) {
  if (const auto *Number = dyn_cast<ConstantInt>(Content)) {
    const APInt &Bits = Number->getValue();
    for (unsigned At = 0; At + CHAR_BIT <= Bits.getBitWidth(); At += CHAR_BIT)
      if (!Bits.extractBitsAsZExtValue(CHAR_BIT, At))
        return Length > 0;
    return false;
  }
  StringRef Text;
  return Length > 0 && getConstantStringInfo(Content, Text, false) &&
         Text.take_front(Length).contains('\0');
}

void Collector::write(Instruction &At, Extent Where, const Value *Content) {
  const auto *Fixed = dyn_cast_or_null<ConstantInt>(Content);
  touch(At, Where).WritesZeroes = Fixed && Fixed->isZero();
  if (!Where.Start || !Where.Length)
    return;
  addAfter(Event::Write, At, Where);
  if (Content && hasZeroByte(Content, constantOf(Where.Length).value_or(0)))
    addAfter(Event::Terminate, At, Where);
}

void Collector::copyOut(Instruction &At, Extent Where, Value *To) {
  std::optional<int64_t> Start = constantOf(Where.Start);
  for (Exposure &E : Whole.followCopy(V, At, To, Where.Length)) {
    E.Where = Where;
    E.Unsafe = Start ? E.Unsafe.shifted(*Start) : Bytes::all();
    E.Untouched = Start ? E.Untouched.shifted(*Start) : Bytes();
    read(std::move(E));
  }
}

void Collector::visitLoad(LoadInst &Load) {
  Extent Where{offset(Load.getOperandUse(0)), sizeOf(Load.getType())};
  bool OnlyLeaks = Whole.Rule == Policy::Leaks;
  // The optimiser makes this of a short memcpy.
  auto *Store =
      Load.hasOneUse() ? dyn_cast<StoreInst>(Load.user_back()) : nullptr;
  if (Store && Store->getPointerOperand() != &Load &&
      (OnlyLeaks ||
       (!Whole.IsSource && !Load.hasMetadata(LLVMContext::MD_noundef)))) {
    size_t First = Found.Events.size();
    copyOut(*Store, Where, Store->getPointerOperand());
    for (Event &Read : drop_begin(Found.Events, First))
      Read.At = &Load;
    Busy.insert(Load.getParent());
    return;
  }
  Exposure E{&Load, Sink::Read, Where};
  if (OnlyLeaks) {
    E.Then = Whole.followValue(V, Load);
    if (!E.Then)
      return;
    E.Kind = E.Then->Kind;
  }
  read(E);
}

/// An allocation in a loop makes a new object each time, and a phi can keep the
/// last one.
void Collector::visitPhi(PHINode &Phi, Use &U) {
  auto *Made = dyn_cast<Instruction>(&Root);
  if (Made && V.isInCycle(Made->getParent()) &&
      !V.Dominators.properlyDominates(Made->getParent(), Phi.getParent()))
    escape(*Phi.getIncomingBlock(U)->getTerminator());
  else
    Derived.insert(&Phi);
}

bool Collector::visitFill(CallInst &Fill) {
  if (Found.IsParameter) {
    // The linker may choose an unhardened copy of an inline function.
    if (!isBlockFill(&Fill) && V.isExact())
      return false;
    touch(Fill, {});
    return true;
  }
  Bytes Reach;
  if (auto *Set = dyn_cast<MemSetInst>(&Fill)) {
    Extent Where{offset(Set->getRawDestUse()), V.length(Set->getLength(), Set)};
    if (!constantOf(Where.Start))
      return false;
    Reach = V.hull(Where);
  } else if (Fill.getArgOperand(BlockAt) == &Root) {
    Reach = V.hull({V.number(0), Found.Size});
    if (auto *From = dyn_cast<ConstantInt>(Fill.getArgOperand(BlockFrom)))
      Reach = Reach & Bytes(From->getSExtValue(), Bytes::Far);
    if (auto *To = dyn_cast<ConstantInt>(Fill.getArgOperand(BlockTo)))
      Reach = Reach & Bytes(0, To->getSExtValue());
  } else {
    touch(Fill, {});
    return true;
  }
  // A coroutine's promise is given away before its life begins.
  if (Whole.IsSource && !V.function().isPresplitCoroutine())
    add({Event::Reset, &Fill});
  add({Event::Fill, &Fill}).Reach = Reach;
  return true;
}

bool Collector::visitIntrinsic(IntrinsicInst &Call, Use &U) {
  if (auto *Memory = dyn_cast<MemIntrinsic>(&Call)) {
    Extent Where{offset(U), V.length(Memory->getLength(), &Call)};
    if (U.getOperandNo() == 0)
      write(Call, Where, Call.getArgOperand(1));
    else
      copyOut(Call, Where, Memory->getRawDest());
    return true;
  }
  switch (Call.getIntrinsicID()) {
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
    if (U == &Root && !V.function().isPresplitCoroutine())
      add({Event::Reset, &Call});
    return true;
  case Intrinsic::vastart:
  case Intrinsic::vacopy: {
    const SCEV *Size = V.number(Processor::of(V.function()).vaListSize());
    if (U.getOperandNo() == 0)
      write(Call, {offset(U), Size});
    else
      read({&Call, Sink::Read, {offset(U), Size}});
    return true;
  }
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group:
  case Intrinsic::ptr_annotation:
  case Intrinsic::ptrmask:
    Derived.insert(&Call);
    return true;
  case Intrinsic::vaend:
  case Intrinsic::prefetch:
  case Intrinsic::is_constant:
  case Intrinsic::fake_use:
    return true;
  default:
    return Call.isAssumeLikeIntrinsic();
  }
}

void Collector::visit(Use &U) {
  auto *I = cast<Instruction>(U.getUser());
  auto *Store = dyn_cast<StoreInst>(I);
  if (isa<GetElementPtrInst, SelectInst, FreezeInst, BitCastInst>(I) &&
      I->getType()->isPointerTy()) {
    Derived.insert(I);
  } else if (auto *Phi = dyn_cast<PHINode>(I)) {
    visitPhi(*Phi, U);
  } else if (auto *Load = dyn_cast<LoadInst>(I)) {
    visitLoad(*Load);
  } else if (Store && U.getOperandNo() == StoreInst::getPointerOperandIndex()) {
    Value *Stored = Store->getValueOperand();
    Extent Where{offset(U), sizeOf(Stored->getType())};
    // An aggregate's padding is not stored, and an undefined value need not be.
    if (Stored->getType()->isAggregateType() || isa<UndefValue>(Stored))
      touch(*I, Where);
    else
      write(*I, Where, dyn_cast<ConstantInt>(Stored));
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && !U.getOperandNo()) {
    Extent Where{offset(U), sizeOf(I->getOperand(1)->getType())};
    read({I, Sink::Read, Where});
    touch(*I, Where);
  } else if (isa<PtrToIntInst>(I)) {
    Casts.push_back(I);
  } else if (auto *Call = dyn_cast<CallBase>(I)) {
    auto *Builtin = dyn_cast<IntrinsicInst>(Call);
    if (!(isFill(Call) && visitFill(cast<CallInst>(*Call))) &&
        !(Builtin && visitIntrinsic(*Builtin, U)))
      visitCall(*Call, U);
  } else if (isa<ReturnInst>(I) && Found.IsParameter) {
    Found.IsReturned = true;
  } else if (!isa<ICmpInst>(I)) {
    escape(*I);
  }
}

/// The distance between two places in the object is no address.
bool Collector::isDifference(Instruction &Cast) const {
  auto IsOurs = [&](Value *Operand) {
    auto *Other = dyn_cast<PtrToIntInst>(Operand);
    return Other && Derived.contains(Other->getPointerOperand());
  };
  return all_of(Cast.users(), [&](User *U) {
    return isa<ICmpInst>(U) ||
           (cast<Instruction>(U)->getOpcode() == Instruction::Sub &&
            all_of(U->operands(), IsOurs));
  });
}

/// Where the pointer is null, there is no object.
void Collector::addNullEdges() {
  if (isa<AllocaInst>(Root))
    return;
  for (Instruction *Branch : V.branchesOn(&Root))
    for (BasicBlock *Next : successors(Branch))
      if (V.rangeOnEdge(&Root, Branch->getParent(), Next).isSingleElement())
        add({Event::Reset, Branch, {}, Next});
}

/// As in `limit = given ? fill(&time) : NULL`, an object need not be written
/// where a phi chooses another.
void Collector::addChoices() {
  SmallSetVector<const PHINode *, 4> Phis;
  auto IsOurs = [&](Value *Pointer) { return Derived.contains(Pointer); };
  for (Event &Read : Found.Events) {
    if (Read.Via && all_of(Read.Via->incoming_values(), IsOurs))
      Read.Via = nullptr;
    if (Read.Via)
      Phis.insert(Read.Via);
  }
  for (const PHINode *Phi : Phis) {
    for (const Use &Incoming : Phi->incoming_values()) {
      Event &Choice = add({Event::Choose,
                           Phi->getIncomingBlock(Incoming)->getTerminator(),
                           {},
                           Phi->getParent()});
      Choice.Via = Phi;
      Choice.Reach = IsOurs(Incoming) ? Bytes::all() : Bytes();
    }
  }
}

/// Keeps apart the ways to a shared `ret` that give different results.
void Collector::addReturn(Value *Result, BasicBlock *From, BasicBlock *To,
                          unsigned Depth) {
  constexpr unsigned Deepest = 4, MostWays = 16;
  auto *Made = dyn_cast_or_null<Instruction>(Result);
  bool IsMadeHere = Made && Made->getParent() == From;
  auto *Phi = IsMadeHere ? dyn_cast<PHINode>(Made) : nullptr;
  if (Result && Depth < Deepest && !Busy.contains(From) &&
      succ_size(From) <= 1 && !From->isEntryBlock() &&
      (Phi ? pred_size(From) <= MostWays
           : !IsMadeHere && From->getSinglePredecessor())) {
    for (BasicBlock *Before : predecessors(From))
      addReturn(Phi ? Phi->getIncomingValueForBlock(Before) : Result, Before,
                From, Depth + 1);
    return;
  }
  Event &Return = add({Event::Return, From->getTerminator(), {}, To});
  if (Result && To)
    Return.Result = V.rangeOnEdge(Result, From, To);
  else if (auto *Fixed = dyn_cast_or_null<ConstantInt>(Result))
    Return.Result = Fixed->getValue();
}

void Collector::sortEvents() {
  std::vector<Event> Unsorted = std::exchange(Found.Events, {});
  auto Order = to_vector(make_pointer_range(Unsorted));
  sort(Order, [&](const Event *A, const Event *B) {
    if (A->At->getParent() != B->At->getParent())
      return V.rank(A->At->getParent()) < V.rank(B->At->getParent());
    if (A->At != B->At)
      return A->At->comesBefore(B->At);
    return std::tuple(A->Edge != nullptr, A->Does, A) <
           std::tuple(B->Edge != nullptr, B->Does, B);
  });
  for (Event *E : Order)
    Found.Events.push_back(std::move(*E));
}

static Value *withoutOffsets(Value *Pointer) {
  while (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
    Pointer = Step->getPointerOperand();
  return Pointer;
}

Accesses Collector::run() {
  if (auto *Made = dyn_cast<Instruction>(&Root);
      Made && V.isInCycle(Made->getParent()))
    add({Event::Reset, Made});
  Derived.insert(&Root);
  for (size_t Next = 0; Next < Derived.size(); ++Next) {
    for (Use &U : Derived[Next]->uses()) {
      if (!V.spend(1)) {
        Found.IsOverBudget = true;
        return Found;
      }
      size_t First = Found.Events.size();
      visit(U);
      for (Event &E : drop_begin(Found.Events, First))
        if (E.Does == Event::Read && !isa<PHINode>(U.getUser()))
          E.Via = dyn_cast<PHINode>(withoutOffsets(U));
    }
  }
  for (Instruction *Cast : Casts)
    if (!isDifference(*Cast))
      escape(*Cast);
  distrustStrings();
  Found.Escapes =
      any_of(Found.Events, [](Event &E) { return E.Does == Event::Escape; });
  addNullEdges();
  sumUpLoops();
  addChoices();

  for (BasicBlock *Block :
       isa<Argument>(Root) ? V.returns() : ArrayRef<BasicBlock *>()) {
    auto *Return = cast<ReturnInst>(Block->getTerminator());
    Value *Result = Return->getReturnValue();
    if (!Found.IsParameter)
      read({Return});
    else
      addReturn(Result && Result->getType()->isIntOrPtrTy() ? Result : nullptr,
                Block, nullptr, 0);
  }

  sortEvents();
  return std::move(Found);
}
