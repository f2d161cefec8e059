// Turns primitives into calls of the runtime's routines.

#include "abi/names.h"
#include "common/IR.h"
#include "common/Record.h"
#include "common/Step.h"
#include "pointers/graph/TypeGraph.h"
#include "pointers/ir/Instrument.h"
#include "pointers/ir/Sites.h"
#include "pointers/ir/Trust.h"
#include "target/Target.h"

#include "llvm/IR/MDBuilder.h"

#include <map>

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

#define DEBUG_TYPE "hauberk-pointers"
ALWAYS_ENABLED_STATISTIC(NumPointerChecks, "Checks of a code pointer");
ALWAYS_ENABLED_STATISTIC(NumPointerSigns, "Places that sign one");

static Value *callRoutine(Builder &B, StringRef Name,
                          ArrayRef<Value *> Operands,
                          Answer Kind = Answer::None) {
  Value *Result = Processor::of(B).callRoutine(B, Name, Operands, Kind,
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
  GlobalVariable *Hints = &runtimeVariable(B.module(), "__hauberk_short_cuts");
  Value *Index = B.CreateAnd(B.CreateLShr(Number, Shift), HINTS_SIZE - 1);
  Value *Place = B.CreatePtrAdd(B.CreateLoad(B.getPtrTy(), Hints), Index);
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

static Value *lowerAccept(Builder &B, ArrayRef<Value *> Operands) {
  Value *V = Operands[ValueOperand], *Earlier = Operands[EarlierOperand];
  Value *Label = Operands[LabelOperand];
  auto Ask = [&] {
    return callRoutine(B, "accept", Operands.take_front(SameOperand),
                       Answer::Witness);
  };
  Value *Differs =
      B.CreateICmpNE(Label, B.CreateAnd(Operands[SiteOperand], LABEL_MASK));
  if (Differs == B.getTrue())
    return Ask();
  return onlyIf(B, B.CreateOr(B.CreateICmpNE(V, Earlier), Differs),
                /*Unlikely=*/true, Earlier, Ask);
}

/// The Resign or Lend that directly follows a Label, and is its only user.
static CallInst *fusedUser(CallInst &Label) {
  SmallPtrSet<User *, 2> Users;
  for (User *Part : Label.users()) {
    if (!isa<ExtractValueInst>(Part))
      return nullptr;
    Users.insert_range(Part->users());
  }
  auto *User = Users.size() == 1 && Label.hasNUses(2)
                   ? dyn_cast<CallInst>(*Users.begin())
                   : nullptr;
  std::optional<Primitive> P = User ? primitiveOf(User) : std::nullopt;
  if ((P != Primitive::Resign && P != Primitive::Lend) ||
      User->getParent() != Label.getParent())
    return nullptr;
  return none_of(
             make_range(std::next(Label.getIterator()), User->getIterator()),
             IsaPred<CallBase>)
             ? User
             : nullptr;
}

static void writeUnlessNone(Builder &B, CallInst &Call, Value *Witness,
                            Value *Label) {
  bool Lends = primitiveOf(&Call) == Primitive::Lend;
  onlyIf(B, B.CreateIsNotNull(Label), /*Unlikely=*/false, nullptr, [&] {
    return callRoutine(
        B, Lends ? "lend" : "sign",
        {Witness, Lends ? nullptr : Call.getArgOperand(SlotOperand), Label});
  });
}

static Value *lowerLabel(CallInst &Call, SmallPtrSetImpl<CallInst *> &Lowered) {
  CallInst *User = fusedUser(Call);
  Builder B(User ? User : &Call);
  SmallVector<Value *> Operands(Call.args());
  Constant *None = ConstantStruct::getAnon({B.invalid(), B.getInt64(0)});
  auto Ask = [&]() -> Value * {
    if (User && kindOf(*User) == Primitive::Resign)
      return callRoutine(B, "copy",
                         {Operands[ValueOperand],
                          User->getArgOperand(SlotOperand), nullptr,
                          Operands[SlotOperand]});
    Value *Both = callRoutine(B, "label", Operands, Answer::WitnessAndLabel);
    if (User) {
      Value *Witness = B.CreateExtractValue(Both, 0);
      writeUnlessNone(B, *User, Witness, B.CreateExtractValue(Both, 1));
    }
    return Both;
  };
  Value *Found = onlyIf(B, maybeSigned(B, Operands[ValueOperand]),
                        /*Unlikely=*/true, User ? nullptr : None, Ask);
  if (User)
    Lowered.insert(User);
  return User ? None : Found;
}

static Value *lower(CallInst &Call, Primitive P, const Reports &Required) {
  Builder B(&Call);
  SmallVector<Value *> Operands(Call.args());
  Value *V = Operands[ValueOperand];
  switch (P) {
  case Primitive::Check:
    ++NumPointerChecks;
    return Processor::of(B).check(B, V, Operands[SlotOperand],
                                  describeSite(Call, Required.lookup(&Call)));
  case Primitive::Sign:
    ++NumPointerSigns;
    return callRoutine(B, "sign",
                       {Operands[WitnessOperand], Operands[SlotOperand],
                        Operands[SiteOperand]});
  case Primitive::Resign:
    writeUnlessNone(B, Call, Operands[WitnessOperand], Operands[SiteOperand]);
    return nullptr;
  case Primitive::Lend:
    writeUnlessNone(B, Call, V, Operands.back());
    return nullptr;
  case Primitive::Accept:
    return lowerAccept(B, Operands);
  case Primitive::Move:
    return lowerMove(B, Operands);
  case Primitive::SignData:
    return callRoutine(B, "sign_data", Operands);
  case Primitive::ValidData:
    return callRoutine(B, "check_data", Operands, Answer::Flag);
  case Primitive::Arrived:
    return Processor::of(B).claim(B, V, CLAIM_ARRIVED);
  case Primitive::Failed:
    return B.CreateICmpEQ(V, B.invalid());
  case Primitive::Leaving:
  case Primitive::Table:
    return V;
  case Primitive::BadUse:
    Operands.push_back(B.getInt64(/*recover*/ 1));
    return callRoutine(B, "bad_use", Operands, Answer::Witness);
  case Primitive::BadEscape:
    return callRoutine(B, "bad_escape", Operands, Answer::Witness);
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
    if (P != Primitive::Check && P != Primitive::Accept)
      continue;
    auto *Site = cast<ConstantInt>(Call->getArgOperand(SiteOperand));
    bool Foreign = Site->getZExtValue() & SITE_FOREIGN;
    bool Inferred = !Foreign && (Site->getZExtValue() & SITE_INFERRED);
    S.PointerChecks += P == Primitive::Check || Foreign || Inferred;
    S.ForeignChecks += Foreign;
    if (Inferred)
      ++ByNode[Site->getZExtValue() >> SITE_NODE_SHIFT];
  }
  for (auto [Node, Count] : ByNode)
    recordChecks(F, Node, Names.lookup(Node), Count);
  S.attachTo(F);
}

static bool lowerAll(Function &F, const NodeNames &Names) {
  Reports Required = joinChecksAndAlarms(F);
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
          (Call->use_empty() && Call->onlyReadsMemory()))
        continue;
      if (Value *Result =
              Labels ? lowerLabel(*Call, Lowered) : lower(*Call, P, Required))
        Call->replaceAllUsesWith(Result);
    }
  for (CallInst *Call : Calls)
    Call->eraseFromParent();
  return true;
}

static bool lowerModule(Module &M) {
  bool Changed = emitTables(M) || hasTypesInGraph(M);
  NodeNames Names = namesOfNodes(M);
  for (Function &F : M) {
    Changed |= protectJumps(F);
    Changed |= showTrust(F);
    Changed |= lowerAll(F, Names);
  }
  dropUnusedStrings(M);
  if (Changed)
    runtimeVariable(M, WITH_POINTERS_SYMBOL);
  return Changed;
}

static const ModuleStep<lowerModule> LowerStep("hauberk-pointers-lower");
