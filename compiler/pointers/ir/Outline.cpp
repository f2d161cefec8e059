// Keeps the code for an object with many pointers in proportion to its type. An
// operation on it becomes a function that all its uses share, with a loop for
// each array.

#include "pointers/ir/Instrument.h"

#include "common/IR.h"
#include "common/Settings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

void pointers::emitLoop(Builder &B, uint64_t Count,
                        function_ref<void(Builder &, Value *)> Body) {
  assert(Count && "the loop tests only at its end");
  Instruction *Next = &*B.GetInsertPoint();
  auto [Inside, Index] =
      SplitBlockAndInsertSimpleForLoop(B.getInt64(Count), Next->getIterator());
  Builder Round(Inside);
  Body(Round, Index);
  B.SetInsertPoint(Next);
}

static void applyToPart(Builder &B, const Operation &What,
                        ArrayRef<Value *> Objects, const Slot &S) {
  emitLoop(B, S.Count, [&](Builder &Round, Value *Index) {
    Value *Offset = Round.CreateMul(Index, Round.getInt64(S.stride()));
    SmallVector<Value *> Elements;
    for (Value *Object : Objects)
      Elements.push_back(
          Round.CreateInBoundsPtrAdd(Round.at(Object, S.Offset), Offset));
    applyToSlots(Round, What, Elements, *S.Part);
  });
}

static Function *helperFor(Function &Caller, const Operation &What,
                           size_t Objects, ArrayRef<Slot> Slots) {
  Module &M = *Caller.getParent();
  // It serves the whole module, so one function's exemption is not its own.
  Settings Own = Settings::of(Caller);
  Own.ExemptByAttribute = Own.ExemptByList = 0;
  // The linker keeps one of each name, so all that shapes the body is in it.
  std::string Identity = Marker{Op::Used, Slots}.encode() +
                         utostr(Own.Requested) +
                         (Own.recovers(Pointers) ? "r" : "");
  std::string Name =
      ("__hauberk_" + What.Name + "_slots_" + utohexstr(xxh3_64bits(Identity)))
          .str();
  if (Function *Known = M.getFunction(Name))
    return Known;

  LLVMContext &Context = M.getContext();
  SmallVector<Type *> Parameters(Objects, PointerType::getUnqual(Context));
  Function *F = createFunction(
      M, FunctionType::get(Type::getVoidTy(Context), Parameters, false),
      GlobalValue::LinkOnceODRLinkage, Name);
  Own.attachTo(*F);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->addFnAttr(Attribute::NoInline);
  F->setDoesNotThrow();
  F->setMemoryEffects(MemoryEffects::readOnly() |
                      MemoryEffects::inaccessibleMemOnly());
  // As with a primitive, the object stays in place, yet does not escape.
  for (Argument &Object : F->args())
    Object.addAttr(Attribute::getWithCaptureInfo(
        Context, CaptureInfo(CaptureComponents::Address)));

  SmallVector<Value *> Arguments(make_pointer_range(F->args()));
  Builder B(ReturnInst::Create(Context, BasicBlock::Create(Context, "", F)));
  for (const Slot &S : Slots)
    S.Part ? applyToPart(B, What, Arguments, S) : What.Emit(B, Arguments, S);
  return F;
}

void pointers::applyToSlots(Builder &B, const Operation &What,
                            ArrayRef<Value *> Objects, ArrayRef<Slot> Slots) {
  if (!areFew(Slots)) {
    B.CreateCall(helperFor(*B.GetInsertBlock()->getParent(), What,
                           Objects.size(), Slots),
                 Objects);
    return;
  }
  for (const Slot &S : Slots)
    What.Emit(B, Objects, S);
}
