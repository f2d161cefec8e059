// Turns primitives into calls of the runtime's routines.

#include "abi/names.h"
#include "common/IR.h"
#include "common/Record.h"
#include "common/Step.h"
#include "pointers/graph/TypeGraph.h"
#include "pointers/ir/Instrument.h"
#include "target/Target.h"

#include "llvm/IR/MDBuilder.h"

#include <map>

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

#define DEBUG_TYPE "hauberk-pointers"
ALWAYS_ENABLED_STATISTIC(NumPointerChecks, "Checks of a code pointer");
ALWAYS_ENABLED_STATISTIC(NumPointerSigns, "Places that sign one");

static const Processor &processorOf(Builder &B) {
  return Processor::of(*B.GetInsertBlock()->getParent());
}

static Value *callRoutine(Builder &B, StringRef Name,
                          ArrayRef<Value *> Operands,
                          Answer Kind = Answer::None) {
  Value *Result = processorOf(B).callRoutine(B, Name, Operands, Kind,
                                             /*UsesMemory=*/Name == "move");
  return Kind == Answer::None ? nullptr : Result;
}

/// Runs `Body` if the condition holds, and else gives `Otherwise`.
static Value *onlyIf(Builder &B, Value *Condition, bool Unlikely,
                     Value *Otherwise, function_ref<Value *()> Body) {
  if (auto *Known = dyn_cast<ConstantInt>(Condition))
    return Known->isOne() ? Body() : Otherwise;
  MDBuilder Weights(B.getContext());
  return emitIf(B, Condition, Otherwise, Body,
                Unlikely ? Weights.createUnlikelyBranchWeights() : nullptr);
}

/// Looks a number up in the runtime's table of hints.
static Value *hint(Builder &B, Value *Number, unsigned Shift, uint8_t Bit) {
  GlobalVariable *State = &runtimeVariable(B.module(), "__hauberk_state");
  Value *Index = B.CreateAnd(B.CreateLShr(Number, Shift), HINTS_SIZE - 1);
  Value *Place = B.CreatePtrAdd(B.CreateLoad(B.getPtrTy(), State), Index);
  return B.CreateIsNotNull(
      B.CreateAnd(B.CreateLoad(B.getInt8Ty(), Place), Bit));
}

/// Most words that are copied are data: no value near them was ever signed.
static Value *maybeSigned(Builder &B, Value *V) {
  return hint(B, V, SIGNED_PAGES_SHIFT, HINT_SIGNED_PAGE);
}

/// Most copies are short, and come from memory that never held a pointer.
static Value *lowerMove(Builder &B, ArrayRef<Value *> Operands) {
  Value *IsLong =
      B.CreateICmpUGT(Operands[0], B.getInt64(1 << TAGGED_LINES_SHIFT));
  Value *Needed = IsLong == B.getTrue()
                      ? IsLong
                      : B.CreateOr(hint(B, B.word(Operands[2]),
                                        TAGGED_LINES_SHIFT, HINT_TAGGED_LINE),
                                   IsLong);
  return onlyIf(B, Needed, /*Unlikely=*/false, nullptr,
                [&] { return callRoutine(B, "move", Operands); });
}

/// The quick routine knows only a tag with the site's own label.
static Value *lowerValid(Builder &B, ArrayRef<Value *> Operands) {
  Value *Misses =
      processorOf(B).missesTag(B, Operands[ValueOperand], Operands[SlotOperand],
                               B.CreateAnd(Operands[SiteOperand], LABEL_MASK));
  return onlyIf(B, Misses, /*Unlikely=*/true, B.getTrue(), [&] {
    return callRoutine(B, "check_slowly", Operands, Answer::Flag);
  });
}

/// The Resign or Lend that directly follows a Label, and is its only user.
static CallInst *fusedUser(CallInst &Label) {
  auto *User =
      Label.hasOneUse() ? dyn_cast<CallInst>(Label.user_back()) : nullptr;
  std::optional<Primitive> P = User ? primitiveOf(User) : std::nullopt;
  if ((P != Primitive::Resign && P != Primitive::Lend) ||
      User->getParent() != Label.getParent() ||
      User->getArgOperand(User->arg_size() - 1) != &Label)
    return nullptr;
  return none_of(
             make_range(std::next(Label.getIterator()), User->getIterator()),
             IsaPred<CallBase>)
             ? User
             : nullptr;
}

static void writeUnlessNone(Builder &B, CallInst &Call, Value *Label) {
  bool Lends = primitiveOf(&Call) == Primitive::Lend;
  onlyIf(B, B.CreateIsNotNull(Label), /*Unlikely=*/false, nullptr, [&] {
    return callRoutine(B, Lends ? "lend" : "sign",
                       {Call.getArgOperand(ValueOperand),
                        Lends ? nullptr : Call.getArgOperand(SlotOperand),
                        Label});
  });
}

static Value *lowerLabel(CallInst &Call, SmallPtrSetImpl<CallInst *> &Lowered) {
  CallInst *User = fusedUser(Call);
  Builder B(User ? User : &Call);
  SmallVector<Value *> Operands(Call.args());
  Value *Found = onlyIf(B, maybeSigned(B, Operands[ValueOperand]),
                        /*Unlikely=*/true, User ? nullptr : B.getInt64(0), [&] {
                          Value *Label =
                              callRoutine(B, "label", Operands, Answer::Word);
                          if (User)
                            writeUnlessNone(B, *User, Label);
                          return Label;
                        });
  if (User)
    Lowered.insert(User);
  return User ? B.getInt64(0) : Found;
}

static Value *lower(CallInst &Call, Primitive P) {
  Builder B(&Call);
  SmallVector<Value *> Operands(Call.args());
  switch (P) {
  case Primitive::Valid:
    ++NumPointerChecks;
    return lowerValid(B, Operands);
  case Primitive::Sign:
    ++NumPointerSigns;
    return callRoutine(B, "sign", Operands);
  case Primitive::Resign:
  case Primitive::Lend:
    writeUnlessNone(B, Call, Operands.back());
    return nullptr;
  case Primitive::Accept:
    return onlyIf(
        B,
        B.CreateICmpNE(Operands[SlotOperand],
                       B.CreateAnd(Operands[SiteOperand], LABEL_MASK)),
        /*Unlikely=*/!isa<Constant>(Operands[SlotOperand]), B.getTrue(),
        [&] { return callRoutine(B, "accept", Operands, Answer::Flag); });
  case Primitive::Move:
    return lowerMove(B, Operands);
  case Primitive::SignData:
    return callRoutine(B, "sign_data", Operands);
  case Primitive::ValidData:
    return callRoutine(B, "check_data", Operands, Answer::Flag);
  case Primitive::BadUse:
    Operands.push_back(B.getInt64(/*recover*/ 1));
    return callRoutine(B, "bad_use", Operands);
  case Primitive::BadEscape:
    return callRoutine(B, "bad_escape", Operands);
  case Primitive::Fail:
    return callRoutine(B, "fail_pointer", Operands);
  case Primitive::Label:
    break;
  }
  llvm_unreachable("labels are lowered first");
}

using NodeNames = DenseMap<uint64_t, StringRef>;

static void countChecks(Function &F, ArrayRef<CallInst *> Calls,
                        const NodeNames &Names) {
  Settings S = Settings::of(F);
  if (!S.Requested)
    return;
  std::map<uint32_t, unsigned> ByNode;
  for (CallInst *Call : Calls) {
    Primitive P = kindOf(*Call);
    if (P != Primitive::Valid && P != Primitive::Accept)
      continue;
    auto *Site = dyn_cast<ConstantInt>(Call->getArgOperand(SiteOperand));
    bool Foreign = !Site || (Site->getZExtValue() & SITE_FOREIGN);
    bool Inferred = !Foreign && (Site->getZExtValue() & SITE_INFERRED);
    S.PointerChecks += P == Primitive::Valid || Foreign || Inferred;
    S.ForeignChecks += Foreign;
    if (Inferred)
      ++ByNode[Site->getZExtValue() >> SITE_NODE_SHIFT];
  }
  for (auto [Node, Count] : ByNode)
    recordChecks(F, Node, Names.lookup(Node), Count);
  S.attachTo(F);
}

/// Where an answer only decides a branch, the quick yes goes straight on.
static void threadAnswers(Function &F) {
  for (BasicBlock &Join : F) {
    auto *Answer = dyn_cast<PHINode>(&Join.front());
    auto *Branch = dyn_cast_or_null<BranchInst>(Join.front().getNextNode());
    if (!Answer || !Branch || !Branch->isConditional() ||
        Branch->getCondition() != Answer || !Answer->hasOneUse() ||
        Answer->getNumIncomingValues() != 2 ||
        Answer->getIncomingValue(0) != ConstantInt::getTrue(F.getContext()))
      continue;
    BasicBlock *Head = Answer->getIncomingBlock(0);
    BasicBlock *Next = Branch->getSuccessor(0);
    if (Next == &Join || !isa<BranchInst>(Head->getTerminator()) ||
        is_contained(successors(Head), Next))
      continue;
    for (PHINode &Phi : Next->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(&Join), Head);
    Join.removePredecessor(Head);
    Head->getTerminator()->replaceSuccessorWith(&Join, Next);
  }
}

static bool lowerAll(Function &F, const NodeNames &Names) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (primitiveOf(&I))
      Calls.push_back(cast<CallInst>(&I));
  if (Calls.empty())
    return false;
  F.addFnAttr(Attribute::NoRedZone);
  countChecks(F, Calls, Names);

  SmallPtrSet<CallInst *, 16> Lowered;
  for (bool Labels : {true, false})
    for (CallInst *Call : Calls) {
      Primitive P = kindOf(*Call);
      if ((P == Primitive::Label) != Labels || Lowered.contains(Call) ||
          (Call->use_empty() && !Call->getType()->isVoidTy()))
        continue;
      if (Value *Result = Labels ? lowerLabel(*Call, Lowered) : lower(*Call, P))
        Call->replaceAllUsesWith(Result);
    }
  for (CallInst *Call : Calls)
    Call->eraseFromParent();
  threadAnswers(F);
  return true;
}

static bool lowerModule(Module &M) {
  bool Changed = emitTables(M) || hasTypesInGraph(M);
  NodeNames Names = namesOfNodes(M);
  for (Function &F : M)
    Changed |= lowerAll(F, Names);
  if (Changed)
    runtimeVariable(M, WITH_POINTERS_SYMBOL);
  return Changed;
}

static const ModuleStep<lowerModule> LowerStep("hauberk-pointers-lower");
