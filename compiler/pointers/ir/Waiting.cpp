// Parameters and results that clang keeps in memory while other code runs, and
// then reads with no expression to mark. They have tags for that time:
//
//     result = ops;      the copy gets the tags of `ops`
//     guard.~Guard();    which may overwrite `result`
//     check result
//     return result

#include "pointers/ir/Instrument.h"

#include "common/IR.h"
#include "common/Versions.h"

#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

/// Up to the end of the last slot.
static uint64_t sizeOf(ArrayRef<Slot> Slots) {
  uint64_t Size = 0;
  for (const Slot &S : Slots)
    Size = std::max(Size, S.Offset + S.Size);
  return Size;
}

static void keepOnStack(AllocaInst &Local) {
  Local.setMetadata(LLVMContext::MD_coro_outside_frame,
                    MDNode::get(Local.getContext(), {}));
}

static AllocaInst *makeLocal(Function &F, ArrayRef<Slot> Slots) {
  Builder B(&F.front().front());
  return B.CreateAlloca(
      ArrayType::get(B.getInt64Ty(), divideCeil(sizeOf(Slots), WordSize)));
}

/// The first of the instructions that load the result for this return.
static Instruction *startOfReturn(ReturnInst &Return, Value *Result) {
  Instruction *First = &Return;
  while (Instruction *Before = First->getPrevNode()) {
    auto *Copy = dyn_cast<MemTransferInst>(Before);
    if (Copy ? Copy->getSource() != Result
             : !isa<LoadInst, GetElementPtrInst, CastInst>(Before))
      break;
    First = Before;
  }
  return First;
}

/// A member pointer is a value in IR, so it gets a place of its own to wait in.
static void checkResult(Function &F, ArrayRef<const Mark *> Marks) {
  ArrayRef<Slot> Slots = Marks.front()->Info.Slots;
  AllocaInst *Own = nullptr;
  MemTransferInst *Copy = nullptr;
  for (const Mark *M : Marks)
    for (Instruction *Reader : usersOf(M->Call)) {
      Copy = dyn_cast<MemTransferInst>(Reader);
      if (Copy)
        continue;
      Own = Own ? Own : makeLocal(F, Slots);
      Copy = cast<MemTransferInst>(Builder(Reader).CreateMemCpy(
          Own, Align(1), M->operand(), Align(1), sizeOf(Slots)));
      copyTags(*Copy, Slots);
    }
  if (!Copy)
    return;

  Value *Result = Copy->getRawDest();
  // A function may reach its end with no `return`. Null needs no tag.
  Builder Entry(&*F.front().getFirstNonPHIOrDbgOrAlloca());
  Entry.CreateMemSet(Result, Entry.getInt8(0), Copy->getLength(), Align(1));
  for (ReturnInst *Return : allOf<ReturnInst>(F)) {
    if (Return->getParent()->getTerminatingMustTailCall())
      continue;
    Builder B(startOfReturn(*Return, Result), Return->getDebugLoc());
    check(B, Result, Slots, Purpose::Escape);
    if (Own)
      Return->setOperand(0, B.CreateLoad(F.getReturnType(), Own));
  }
}

/// An inherited constructor builds other bases before it passes its parameters
/// on. Values.cpp follows a lone pointer.
static void checkForwarded(const Mark &M) {
  SmallDenseMap<BasicBlock *, Instruction *> Firsts;
  SmallVector<Instruction *> Readers = usersOf(M.operand());
  erase_if(Readers, [&](Instruction *I) {
    return I->getParent() == M.Call->getParent() && !M.Call->comesBefore(I);
  });
  for (Instruction *Reader : Readers)
    if (Instruction *&First = Firsts[Reader->getParent()];
        !First || Reader->comesBefore(First))
      First = Reader;
  erase_if(Readers,
           [&](Instruction *I) { return Firsts[I->getParent()] != I; });
  for (Instruction *First : Readers) {
    Builder B(First);
    check(B, M.operand(), M.Info.Slots, Purpose::Escape);
  }
}

/// Signs the parameter's values for `To`, if they are valid at `From`.
static void relay(Builder B, const Mark &Parameter, Value *From, Value *To) {
  auto Relay = [](Builder &B, ArrayRef<Value *> Objects, const Slot &S) {
    if (!S.Site)
      return;
    Value *V = B.loadWord(B.at(Objects[0], S.Offset));
    B.sign(V, B.at(Objects[2], S.Offset), S.Site,
           B.check(V, B.at(Objects[1], S.Offset), S.Site));
  };
  applyToSlots(B, {"relay", Relay}, {Parameter.operand(), From, To},
               Parameter.Info.Slots);
}

/// With primitives on it, a coroutine's parameter stays in memory, where the
/// optimiser may read it after a suspension. So it must move to the frame, and
/// be signed there. Its address changes at `Begin`, once `operator new` has
/// run.
static void moveToFrame(const Mark &M, Instruction &Begin) {
  Function &F = *Begin.getFunction();
  if (auto *Local = dyn_cast<AllocaInst>(M.operand()))
    Local->setMetadata(LLVMContext::MD_coro_outside_frame, nullptr);
  // A pointer that `operator new` does not take waits in its register.
  DominatorTree Tree(F);
  if (M.isOfLonePointer() && all_of(M.operand()->users(), [&](User *U) {
        auto *Store = dyn_cast<StoreInst>(U);
        return U == M.Call || Tree.dominates(&Begin, cast<Instruction>(U)) ||
               (Store && isa<Argument>(Store->getValueOperand()));
      }))
    return M.Call->moveAfter(&Begin);

  AllocaInst *Fixed = makeLocal(F, M.Info.Slots);
  keepOnStack(*Fixed);
  relay(Builder(&Begin), M, M.operand(), Fixed);
  relay(Builder::after(&Begin), M, Fixed, M.operand());
}

/// Where the code starts that only a coroutine's first run reaches, on its way
/// back to the caller.
static Instruction *startOfFirstReturn(IntrinsicInst &Call) {
  if (Call.getIntrinsicID() == Intrinsic::coro_end)
    return cast<Constant>(Call.getArgOperand(/*unwind*/ 1))->isNullValue()
               ? &Call
               : nullptr;
  auto *Branch =
      Call.getIntrinsicID() == Intrinsic::coro_is_in_ramp && Call.hasOneUse()
          ? dyn_cast<ConditionalBranch>(Call.user_back())
          : nullptr;
  return Branch ? &Branch->getSuccessor(0)->front() : nullptr;
}

/// LLVM would put each local that has primitives on it in a coroutine's frame.
/// But that may be gone when the result is made and returned.
static void keepResultOnStack(Function &F) {
  DominatorTree Tree(F);
  for (IntrinsicInst *Call : allOf<IntrinsicInst>(F)) {
    Instruction *Start = startOfFirstReturn(*Call);
    if (!Start)
      continue;
    for (Instruction &I : instructions(F))
      if (Tree.isReachableFromEntry(I.getParent()) &&
          (&I == Start || Tree.dominates(Start, &I)))
        for (Value *Operand : I.operand_values())
          if (auto *Local = dyn_cast<AllocaInst>(Operand))
            keepOnStack(*Local);
  }
}

void pointers::instrumentWaiting(Function &F, ArrayRef<Mark> Marks) {
  Instruction *Begin = nullptr;
  if (F.isPresplitCoroutine())
    for (IntrinsicInst *Call : allOf<IntrinsicInst>(F))
      if (Call->getIntrinsicID() == Intrinsic::coro_begin)
        Begin = Call;
  SmallVector<const Mark *> Results;
  for (const Mark &M : Marks) {
    if (M.Info.Operation == Op::Result)
      Results.push_back(&M);
    else if (M.Info.Operation == Op::Forwarded && !M.isOfLonePointer())
      checkForwarded(M);
    else if (Begin && isa<IntrinsicInst>(M.Call))
      moveToFrame(M, *Begin);
  }
  if (!Results.empty())
    checkResult(F, Results);
  if (Begin)
    keepResultOnStack(F);
}
