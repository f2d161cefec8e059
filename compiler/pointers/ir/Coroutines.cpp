// A coroutine's frame starts with two code pointers, which LLVM adds itself: to
// resume it, and to destroy it. LLVM's last pass for coroutines leaves ordinary
// loads and calls, so these are marked just before it.

#include "pointers/ir/Coroutines.h"
#include "abi/type_graph.h"
#include "common/Step.h"
#include "pointers/ir/Instrument.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

/// No function type has this label.
static constexpr unsigned CoroutineLabel = MAKE_LABEL(POINTER_FUNCTION, 0);

/// On the functions that a frame points to, and on the calls through a frame.
static constexpr StringLiteral CoroutineAttribute = "hauberk-coroutine";

/// Marks the calls of what `Address` computes, or of a choice between such.
static void markCalls(Value &Address, SmallPtrSetImpl<Value *> &Seen) {
  if (!Seen.insert(&Address).second)
    return;
  for (Use &U : Address.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U))
      Call->addFnAttr(Attribute::get(Call->getContext(), CoroutineAttribute));
    else if (isa<PHINode, SelectInst, FreezeInst>(U.getUser()))
      markCalls(*U.getUser(), Seen);
}

void pointers::markCoroutines(Module &M) {
  SmallPtrSet<Value *, 8> Seen;
  if (Function *Read =
          Intrinsic::getDeclarationIfExists(&M, Intrinsic::coro_subfn_addr))
    for (User *Address : Read->users())
      markCalls(*Address, Seen);
  // LLVM lists the parts of each coroutine in an array.
  for (GlobalVariable &Parts : M.globals())
    if (Parts.getName().contains(".resumers") && Parts.hasInitializer())
      for (Value *Part : Parts.getInitializer()->operands())
        if (auto *F = dyn_cast<Function>(Part))
          F->addFnAttr(CoroutineAttribute);
}

static bool isCoroutinePart(const Value *V) {
  if (const auto *Select = dyn_cast<SelectInst>(V))
    return isCoroutinePart(Select->getTrueValue()) &&
           isCoroutinePart(Select->getFalseValue());
  const auto *F = dyn_cast<Function>(V);
  return F && F->hasFnAttribute(CoroutineAttribute);
}

static bool instrument(Function &F) {
  SmallVector<StoreInst *> Stores;
  SmallVector<LoadInst *> Loads;
  for (Instruction &I : instructions(F)) {
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && isCoroutinePart(Store->getValueOperand()))
      Stores.push_back(Store);
    else if (auto *Call = dyn_cast<CallBase>(&I);
             Call && Call->isIndirectCall() &&
             Call->hasFnAttr(CoroutineAttribute))
      allSources(Call->getCalledOperand(), [&](Value *Source) {
        if (auto *Load = dyn_cast<LoadInst>(Source))
          Loads.push_back(Load);
        return true;
      });
  }
  // Under LTO this may run twice.
  auto IsDone = [](Instruction *I) {
    constexpr StringLiteral Done = "hauberk.coroutine";
    bool Before = I->hasMetadata(Done);
    I->setMetadata(Done, MDNode::get(I->getContext(), {}));
    return Before;
  };
  erase_if(Stores, IsDone);
  erase_if(Loads, IsDone);

  for (StoreInst *Store : Stores)
    Builder(Store).sign(Store->getValueOperand(), Store->getPointerOperand(),
                        CoroutineLabel, Store->getValueOperand());
  Settings Own = Settings::of(F);
  uint64_t Weaker = !Own.applies(Pointers) ? SITE_FOREIGN
                    : Own.Strict ? 0
                                 : SITE_INFERRED | uint64_t(NODE_COROUTINES)
                                                       << SITE_NODE_SHIFT;
  for (LoadInst *Load : Loads)
    requireValid(*Load, CoroutineLabel | SITE_STRICT | Weaker,
                 {"function pointer of a coroutine", "", ""});
  return !Stores.empty() || !Loads.empty();
}

static bool instrumentCoroutines(Module &M) {
  bool Changed = false, Requested = false;
  for (Function &F : M) {
    if (F.isDeclaration() || !(Settings::of(F).Requested & Pointers))
      continue;
    Requested = true;
    if (instrument(F)) {
      F.setMemoryEffects(MemoryEffects::unknown());
      Changed = true;
    }
  }
  for (GlobalVariable &Global : M.globals())
    if (Requested && Global.getName().starts_with("NoopCoro.Frame"))
      lendInitialiser(Global);
  return Changed;
}

static const ModuleStep<instrumentCoroutines>
    CoroutinesStep("hauberk-pointers-coroutines");
