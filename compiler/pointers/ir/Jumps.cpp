// The jumps whose targets are no function pointers.
//
// Most uses of `goto *` take their label from a constant table, and those loads
// are bounded. Where a function gets one from anywhere else, such as threaded
// code in writable memory, each of its labels becomes a *handle*, the address
// of a byte that stands for it:
//
//   &&label     becomes   &handles[number of the label]
//   goto *p     becomes   goto *table[bounded(p - handles)]
//
// The program can still store, compare and subtract them.

#include "pointers/ir/Trust.h"

#include "common/IR.h"
#include "common/Settings.h"
#include "target/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

static BlockAddress *addAlarm(Function &F, ArrayRef<IndirectBrInst *> Gotos) {
  BasicBlock *Alarm = BasicBlock::Create(F.getContext(), "", &F);
  Builder B(new UnreachableInst(F.getContext(), Alarm),
            Gotos.front()->getDebugLoc());
  Processor::of(F).callRoutine(B, "fail_jump", {}, Answer::None,
                               /*UsesMemory=*/false);
  B.CreateIntrinsic(Intrinsic::trap, {});
  for (IndirectBrInst *Goto : Gotos)
    Goto->addDestination(Alarm);
  return BlockAddress::get(Alarm);
}

static void numberLabels(Function &F, ArrayRef<IndirectBrInst *> Gotos,
                         Fetcher &Tables, BlockAddress *Alarm) {
  SmallSetVector<Constant *, 16> Labels;
  for (IndirectBrInst *Goto : Gotos)
    for (BasicBlock *To : Goto->successors())
      if (BlockAddress *Label = BlockAddress::lookup(To);
          Label && Label != Alarm)
        Labels.insert(Label);
  IRBuilder<> Folder(F.getContext());
  Type *Bytes = ArrayType::get(Folder.getInt8Ty(), Labels.size());
  auto *Handles = new GlobalVariable(*F.getParent(), Bytes, /*isConstant=*/true,
                                     GlobalValue::PrivateLinkage,
                                     Constant::getNullValue(Bytes));
  for (auto [Number, Label] : enumerate(Labels))
    Label->replaceAllUsesWith(
        Folder.CreateInBoundsPtrAdd(Handles, Folder.getInt64(Number)));
  GlobalVariable *Table =
      Tables.pad(F, SmallVector<Constant *>(Labels.getArrayRef()),
                 NextPowerOf2(Labels.size()));

  for (IndirectBrInst *Goto : Gotos) {
    Builder B(Goto);
    Value *Index = B.CreateSub(B.word(Goto->getAddress()), B.word(Handles));
    Goto->setAddress(B.as(B.getPtrTy(), Fetcher::fetch(B, *Table, Index)));
  }
}

static void protectGotos(Function &F, ArrayRef<IndirectBrInst *> Gotos) {
  SmallSetVector<LoadInst *, 16> Loads;
  auto IsKnown = [&](Value *Source) {
    auto *Load = dyn_cast<LoadInst>(Source);
    if (Load && indexedTable(*Load))
      Loads.insert(Load);
    return isa<BlockAddress, UndefValue>(Source) || Loads.contains(Load);
  };
  BlockAddress *Alarm = addAlarm(F, Gotos);
  Fetcher Tables(Alarm);
  if (!all_of(Gotos, [&](IndirectBrInst *Goto) {
        return allSources(Goto->getAddress(), IsKnown);
      }))
    return numberLabels(F, Gotos, Tables, Alarm);
  for (LoadInst *Load : Loads)
    Tables.replace(*Load, IsaPred<BlockAddress>);
  // Where labels fill each table, no code leads to the alarm.
  Alarm->removeDeadConstantUsers();
  if (!Alarm->use_empty())
    return;
  BasicBlock *Unused = Alarm->getBasicBlock();
  for (IndirectBrInst *Goto : Gotos)
    Goto->removeDestination(Goto->getNumDestinations() - 1);
  Alarm->destroyConstant();
  Unused->eraseFromParent();
}

/// The runtime seals the buffer when it has been filled, and makes the jump.
static bool protectBuiltin(IntrinsicInst &Call, const Settings &S) {
  if (Call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp) {
    Builder B = Builder::after(&Call);
    emitIf(B, B.CreateIsNull(&Call), nullptr, [&] {
      return callRuntime(B, "__hauberk_seal_builtin_buffer",
                         Call.getArgOperand(0));
    });
    return true;
  }
  if (Call.getIntrinsicID() != Intrinsic::eh_sjlj_longjmp ||
      !(S.recorded() & Pointers))
    return false;
  Builder B(&Call);
  callRuntime(B, "__hauberk_builtin_longjmp",
              {Call.getArgOperand(0), B.getInt32(S.recovers(Pointers))})
      ->setDoesNotReturn();
  B.CreateIntrinsic(Intrinsic::trap, {});
  Call.eraseFromParent();
  return true;
}

bool pointers::protectJumps(Function &F) {
  Settings S = Settings::of(F);
  if (!(S.Requested & Pointers))
    return false;
  bool Changed = false;
  for (IntrinsicInst *Call : allOf<IntrinsicInst>(F))
    Changed |= protectBuiltin(*Call, S);
  SmallVector<IndirectBrInst *> Gotos = allOf<IndirectBrInst>(F);
  if (Gotos.empty() || !(S.recorded() & Pointers))
    return Changed;
  protectGotos(F, Gotos);
  return true;
}
