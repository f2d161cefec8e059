#include "pointers/ir/Primitives.h"

#include "common/IR.h"
#include "common/Settings.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

static constexpr StringLiteral Prefix = "hauberk.tag.";
static constexpr StringLiteral Names[] = {
    "valid", "label",     "sign",       "resign",  "accept",     "lend",
    "move",  "sign_data", "valid_data", "bad_use", "bad_escape", "fail"};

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

static void describe(Function &F, Primitive P) {
  F.setDoesNotThrow();
  F.addFnAttr(Attribute::NoCallback);
  // So that marked code is inlined about as readily as plain code.
  F.addFnAttr("call-inline-cost", "5");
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
    Type *Result = getVoidTy();
    if (is_contained(
            {Primitive::Valid, Primitive::Accept, Primitive::ValidData}, P))
      Result = getInt1Ty();
    else if (P == Primitive::Label)
      Result = getInt64Ty();
    F = Function::Create(typeOfCall(Result, Operands),
                         GlobalValue::ExternalLinkage, Name, module());
    describe(*F, P);
  }
  return CreateCall(F, Operands);
}

Value *Builder::word(Value *V) {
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

Value *Builder::valid(Value *V, Value *Slot, uint64_t Site) {
  return emit(Primitive::Valid, {word(V), Slot, getInt64(Site)});
}

Value *Builder::validAsAny(Value *V, Value *Address, ArrayRef<Slot> Types) {
  // Null is valid as anything, and spares the later checks their slow refusal.
  for (const Slot &Type : Types.drop_front())
    V = CreateSelect(valid(V, Address, Type.Site),
                     Constant::getNullValue(V->getType()), V);
  return valid(V, Address, Types.front().Site);
}

Value *Builder::validMember(Value *Pointer, Value *Adjustment, Value *Slot,
                            uint64_t Site) {
  Value *First = valid(Pointer, Slot, Site);
  Value *Second = valid(Adjustment, at(Slot, WordSize), adjustmentSite(Site));
  Value *Both = CreateAnd(First, Second);
  return CreateOr(CreateIsNull(Pointer), Both);
}

Value *Builder::accept(Value *V, unsigned Found, uint64_t Site) {
  return emit(Primitive::Accept, {word(V), getInt64(Found), getInt64(Site)});
}

Value *Builder::siteIf(Value *Condition, uint64_t Site) {
  return Condition ? CreateSelect(Condition, getInt64(Site), getInt64(0))
                   : getInt64(Site);
}

void Builder::sign(Value *V, Value *Slot, uint64_t Site, Value *If) {
  emit(Primitive::Sign,
       {word(V), Slot, siteIf(If, Site & (LABEL_MASK | SITE_SHARED))});
}

void Builder::lend(Value *V, unsigned Label, Value *If) {
  emit(Primitive::Lend, {word(V), siteIf(If, Label)});
}

std::string pointers::allowanceOf(const Texts &Text, const Function &F) {
  return Text.Allowance.empty() &&
                 !StringRef(Text.Subject).starts_with("signed data")
             ? "fun:" + F.getName().str()
             : Text.Allowance;
}

void Builder::require(Value *Ok, Value *V, const Texts &Text, Purpose How) {
  Function &F = *GetInsertBlock()->getParent();
  Settings S = Settings::of(F);
  if (Ok == getTrue() || (S.ExemptByAttribute & Pointers))
    return;
  Constant *Strings = stringConstant(
      module(), Text.Subject + '\0' + allowanceOf(Text, F) + '\0' + Text.Type);

  Instruction *Next = &*GetInsertPoint();
  DebugLoc Location = getCurrentDebugLocation();
  bool Ends = How == Purpose::Call && !S.recovers(Pointers);
  SetInsertPoint(SplitBlockAndInsertIfThen(
      CreateNot(Ok), Next, Ends,
      MDBuilder(getContext()).createUnlikelyBranchWeights()));
  SetCurrentDebugLocation(Location);
  if (How == Purpose::Escape)
    emit(Primitive::BadEscape,
         {word(V), Strings, getInt64(S.recovers(Pointers))});
  else
    emit(Ends ? Primitive::Fail : Primitive::BadUse, {word(V), Strings});
  SetInsertPoint(Next);
  SetCurrentDebugLocation(Location);
}

Constant *pointers::stringConstant(Module &M, StringRef Bytes) {
  std::string Name = ("hauberk.text." + Twine(xxh3_64bits(Bytes))).str();
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  Constant *Data = ConstantDataArray::getString(M.getContext(), Bytes);
  auto *Result = new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, Data, Name);
  Result->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Result->setAlignment(Align(1));
  return Result;
}
