#include "pointers/ir/Primitives.h"

#include "common/IR.h"
#include "common/Settings.h"
#include "target/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

static constexpr StringLiteral Prefix = "hauberk.tag.";
static constexpr StringLiteral StringPrefix = "hauberk.text.";
static constexpr StringLiteral Names[] = {
    "check", "label",     "sign",       "resign",  "accept", "lend",
    "move",  "sign_data", "valid_data", "arrived", "failed", "leaving",
    "table", "bad_use",   "bad_escape", "fail"};

Primitive pointers::kindOf(const CallInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  const auto *Found = find(Names, Name.drop_front(Prefix.size()));
  assert(Found != std::end(Names) && "not a primitive");
  return static_cast<Primitive>(Found - Names);
}

std::optional<Primitive> pointers::primitiveOf(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->getName().starts_with(Prefix))
    return std::nullopt;
  return kindOf(*Call);
}

bool pointers::allSources(Value *V, function_ref<bool(Value *)> Visit) {
  SmallSetVector<Value *, 8> Work;
  Work.insert(V);
  for (size_t Next = 0; Next < Work.size(); ++Next) {
    Value *Each = Work[Next];
    if (auto *Phi = dyn_cast<PHINode>(Each))
      Work.insert_range(Phi->incoming_values());
    else if (auto *Select = dyn_cast<SelectInst>(Each))
      Work.insert_range(drop_begin(Select->operand_values()));
    else if (isa<PtrToIntInst, IntToPtrInst, FreezeInst>(Each))
      Work.insert(cast<User>(Each)->getOperand(0));
    else if (!Visit(Each))
      return false;
  }
  return true;
}

bool pointers::isInConstant(Value *Slot, const DataLayout &Layout) {
  APInt Offset(64, 0);
  auto *Global =
      dyn_cast<GlobalVariable>(Slot->stripAndAccumulateConstantOffsets(
          Layout, Offset, /*AllowNonInbounds=*/true));
  return Global && Global->isConstant() && !Global->hasSection() &&
         Offset.ult(Layout.getTypeAllocSize(Global->getValueType()));
}

Value *pointers::witnessed(Value *V) {
  if (auto *Cast = dyn_cast<Operator>(V);
      isa<IntToPtrInst, PtrToIntOperator>(V))
    return V->getType()->isPointerTy() || V->getType()->isIntegerTy(64)
               ? Cast->getOperand(0)
               : nullptr;
  return is_contained({Primitive::Check, Primitive::Accept, Primitive::Arrived,
                       Primitive::Leaving, Primitive::BadUse,
                       Primitive::BadEscape},
                      primitiveOf(V))
             ? cast<CallInst>(V)->getArgOperand(ValueOperand)
             : nullptr;
}

bool pointers::mayFail(Value *Witness) {
  return !allSources(Witness, [](Value *Source) {
    if (auto *Number = dyn_cast<ConstantInt>(Source))
      return Number->getSExtValue() != INVALID_POINTER;
    if (auto *Load = dyn_cast<LoadInst>(Source))
      return isInConstant(Load->getPointerOperand(), Load->getDataLayout());
    std::optional<Primitive> P = primitiveOf(Source);
    return isa<Constant, Argument, CallBase>(Source) && P != Primitive::Check &&
           P != Primitive::Accept;
  });
}

static Type *resultOf(Primitive P, IRBuilderBase &B) {
  switch (P) {
  case Primitive::Label:
    return StructType::get(B.getInt64Ty(), B.getInt64Ty());
  case Primitive::ValidData:
  case Primitive::Failed:
    return B.getInt1Ty();
  case Primitive::Sign:
  case Primitive::Resign:
  case Primitive::Lend:
  case Primitive::Move:
  case Primitive::SignData:
  case Primitive::Fail:
    return B.getVoidTy();
  default:
    return B.getInt64Ty();
  }
}

static void describe(Function &F, Primitive P) {
  F.setDoesNotThrow();
  F.addFnAttr(Attribute::NoCallback);
  // So that marked code is inlined about as readily as plain code.
  bool IsFree = P >= Primitive::Arrived && P < Primitive::BadUse;
  F.addFnAttr("call-inline-cost", IsFree ? "0" : "5");
  if (P >= Primitive::BadUse) {
    F.addFnAttr(Attribute::Cold);
    F.addFnAttr(Attribute::NoMerge);
    F.setMemoryEffects(MemoryEffects::readOnly() |
                       MemoryEffects::inaccessibleMemOnly());
    if (P == Primitive::Fail)
      F.setDoesNotReturn();
    return;
  }
  F.setWillReturn();
  F.setNoSync();
  F.setDoesNotFreeMemory();
  // Arrived keeps its place among the calls, like a check.
  if (IsFree && P != Primitive::Arrived) {
    F.setDoesNotAccessMemory();
    F.setSpeculatable();
    return;
  }
  // Their sites must stay constants.
  if (P == Primitive::Check || P == Primitive::Accept)
    F.addFnAttr(Attribute::NoMerge);
  MemoryEffects Effects = MemoryEffects::inaccessibleMemOnly(
      F.getReturnType()->isVoidTy() ? ModRefInfo::ModRef : ModRefInfo::Ref);
  for (Argument &A : F.args()) {
    if (!A.getType()->isPointerTy())
      continue;
    // The object may not be moved or merged, yet it does not escape.
    A.addAttr(Attribute::getWithCaptureInfo(
        F.getContext(), CaptureInfo(CaptureComponents::Address)));
    bool IsRead = P == Primitive::Move && A.getArgNo() == 2;
    A.addAttr(IsRead ? Attribute::ReadOnly : Attribute::ReadNone);
    if (IsRead)
      Effects |= MemoryEffects::argMemOnly(ModRefInfo::Ref);
  }
  F.setMemoryEffects(Effects);
}

Builder Builder::after(Instruction *I) {
  return {&*pointBehind(*I), I->getDebugLoc()};
}

CallInst *Builder::emit(Primitive P, ArrayRef<Value *> Operands) {
  std::string Name = (Prefix + Names[static_cast<int>(P)]).str();
  Function *F = module().getFunction(Name);
  if (!F) {
    F = Function::Create(typeOfCall(resultOf(P, *this), Operands),
                         GlobalValue::ExternalLinkage, Name, module());
    describe(*F, P);
  }
  return CreateCall(F, Operands);
}

Value *Builder::word(Value *V) {
  if (auto *Cast = dyn_cast<IntToPtrInst>(V);
      Cast && Cast->getSrcTy() == getInt64Ty())
    return Cast->getOperand(0);
  if (V->getType()->isPointerTy())
    return CreatePtrToInt(V, getInt64Ty());
  Type *Bits = getIntNTy(V->getType()->getPrimitiveSizeInBits());
  return CreateZExtOrTrunc(CreateBitCast(V, Bits), getInt64Ty());
}

Value *Builder::at(Value *Object, uint64_t Offset) {
  return Offset ? CreateInBoundsPtrAdd(Object, getInt64(Offset)) : Object;
}

Value *Builder::loadWord(Value *Slot) {
  // What was never written must still be one value, not undef.
  return CreateFreeze(word(CreateAlignedLoad(getPtrTy(), Slot, Align(1))));
}

Value *Builder::as(Type *T, Value *Word) {
  // Where nothing was done to it, the optimiser need not see a detour.
  if (auto *Cast = dyn_cast<PtrToIntInst>(Word); Cast && T->isPointerTy())
    return Cast->getPointerOperand();
  return CreateBitOrPointerCast(Word, T);
}

Value *Builder::check(Value *V, Value *Slot, uint64_t Site) {
  return emit(Primitive::Check, {word(V), Slot, getInt64(Site)});
}

Value *Builder::checkAsAny(Value *V, Value *Address, ArrayRef<Slot> Types) {
  Value *Found = check(V, Address, Types.back().Site);
  // Null is valid as anything, and spares the later checks their slow refusal.
  for (const Slot &Type : reverse(Types.drop_back())) {
    Value *IsOpen = failed(Found);
    Value *Asked = CreateSelect(IsOpen, word(V), getInt64(0));
    Found = CreateSelect(IsOpen, check(Asked, Address, Type.Site), Found);
  }
  return Found;
}

std::pair<Value *, Value *> Builder::checkMember(Value *Pointer,
                                                 Value *Adjustment, Value *Slot,
                                                 uint64_t Site) {
  Value *First = check(Pointer, Slot, Site);
  Value *Second = check(Adjustment, at(Slot, WordSize), adjustmentSite(Site));
  Value *IsBad = failed(Second);
  Value *IsSet = CreateIsNotNull(Pointer);
  if (Processor::of(*this).marksVirtualInAdjustment()) {
    // The first virtual function has the offset 0, which so needs a tag too.
    IsSet = CreateOr(IsSet, CreateTrunc(Adjustment, getInt1Ty()));
    IsBad = CreateOr(IsBad, failed(First));
    First = CreateSelect(IsBad, getInt64(0), First);
  }
  Value *Spoils = CreateAnd(IsBad, IsSet);
  return {CreateSelect(Spoils, invalid(), First),
          CreateSelect(IsBad, getInt64(0), Second)};
}

Value *Builder::accept(Value *V, uint64_t Site) {
  return emit(Primitive::Accept,
              {word(V), invalid(), getInt64(Site), getInt64(0), getFalse()});
}

Value *Builder::arrived(Value *V) {
  return isa<Constant, Argument>(V) ? word(V)
                                    : emit(Primitive::Arrived, word(V));
}

Value *Builder::leaving(Value *Witness) {
  return isa<Constant>(Witness) ? Witness : emit(Primitive::Leaving, Witness);
}

Value *Builder::failed(Value *Witness) {
  return mayFail(Witness) ? emit(Primitive::Failed, word(Witness))
                          : cast<Value>(getFalse());
}

std::pair<Value *, Value *> Builder::label(Value *V, Value *Slot) {
  Value *Both = emit(Primitive::Label, {V, Slot});
  return {CreateExtractValue(Both, 0), CreateExtractValue(Both, 1)};
}

void Builder::sign(Value *V, Value *Slot, uint64_t Site, Value *Witness) {
  emit(Primitive::Sign,
       {word(V), Slot, getInt64(Site & (LABEL_MASK | SITE_SHARED)),
        word(Witness)});
}

void Builder::lend(Value *Witness, unsigned Label, Value *If) {
  Value *Given = getInt64(Label);
  emit(Primitive::Lend,
       {word(Witness), If ? CreateSelect(If, Given, getInt64(0)) : Given});
}

std::string pointers::allowanceOf(const Texts &Text, const Function &F) {
  return Text.Allowance.empty() &&
                 !StringRef(Text.Subject).starts_with("signed data")
             ? "fun:" + F.getName().str()
             : Text.Allowance;
}

Value *Builder::require(Value *Witness, Value *V, const Texts &Text,
                        Purpose How) {
  return alarmIf(failed(Witness), word(Witness), V, Text, How);
}

Value *Builder::alarmIf(Value *Condition, Value *Otherwise, Value *V,
                        const Texts &Text, Purpose How) {
  Function &F = *GetInsertBlock()->getParent();
  Settings S = Settings::of(F);
  if (S.ExemptByAttribute & Pointers)
    return word(V);
  if (Condition == getFalse())
    return Otherwise;
  Constant *Strings = stringConstant(
      module(), Text.Subject + '\0' + allowanceOf(Text, F) + '\0' + Text.Type);

  Instruction *Next = &*GetInsertPoint();
  DebugLoc Location = getCurrentDebugLocation();
  MDNode *Rarely = MDBuilder(getContext()).createUnlikelyBranchWeights();
  Value *Result = Otherwise;
  if (How == Purpose::Call && !S.recovers(Pointers)) {
    Builder Alarm(SplitBlockAndInsertIfThen(Condition, Next,
                                            /*Unreachable=*/true, Rarely),
                  Location);
    // Only a report of its type needs the value, which takes a register.
    Alarm.emit(Primitive::Fail,
               {Text.Type.empty() ? Otherwise : Alarm.word(V), Strings});
  } else {
    auto Report = [&] {
      SetCurrentDebugLocation(Location);
      if (How == Purpose::Call)
        return emit(Primitive::BadUse, {word(V), Strings});
      return emit(Primitive::BadEscape,
                  {word(V), Strings, getInt64(S.recovers(Pointers))});
    };
    Result = emitIf(*this, Condition, Otherwise, Report, Rarely);
  }
  SetInsertPoint(Next);
  SetCurrentDebugLocation(Location);
  return Result;
}

void pointers::requireValid(LoadInst &Load, uint64_t Site, const Texts &Text) {
  SmallVector<Use *> Uses(make_pointer_range(Load.uses()));
  Builder B = Builder::after(&Load);
  Value *Witness = B.check(&Load, Load.getPointerOperand(), Site);
  Witness =
      B.as(Load.getType(), B.require(Witness, &Load, Text, Purpose::Call));
  for (Use *U : Uses)
    U->set(Witness);
}

Constant *pointers::stringConstant(Module &M, StringRef Bytes) {
  std::string Name = (StringPrefix + Twine(xxh3_64bits(Bytes))).str();
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  Constant *Data = ConstantDataArray::getString(M.getContext(), Bytes);
  auto *Result = new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, Data, Name);
  Result->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Result->setAlignment(Align(1));
  return Result;
}

/// ThinLTO may have exported one, for code that another module has imported.
void pointers::dropUnusedStrings(Module &M) {
  for (GlobalVariable &Global : make_early_inc_range(M.globals()))
    if (Global.use_empty() && Global.getName().starts_with(StringPrefix) &&
        (Global.isDiscardableIfUnused() || Global.isDeclaration()))
      Global.eraseFromParent();
}
