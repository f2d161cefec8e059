#include "zero/Markers.h"

#include "common/IR.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

static constexpr StringLiteral Prefix = "hauberk.zero.";
static constexpr StringLiteral Names[] = {
    "byte",      "flag",    "usable",           "block",
    "resizable", "flagged", "flagged.resizable"};

static std::string nameOf(Marker Kind) {
  return (Prefix + Names[static_cast<int>(Kind)]).str();
}

std::optional<Marker> zero::markerOf(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  StringRef Name = Callee ? Callee->getName() : "";
  if (!Name.consume_front(Prefix))
    return std::nullopt;
  assert(is_contained(Names, Name) && "not a marker of this version");
  return static_cast<Marker>(find(Names, Name) - Names);
}

bool zero::isBlockFill(const Value *V) { return markerOf(V) >= Marker::Block; }

bool zero::isFill(const Value *V) {
  const auto *Set = dyn_cast<MemSetInst>(V);
  return Set ? markerOf(Set->getValue()) == Marker::Byte : isBlockFill(V);
}

static void describe(Function &F, Marker Kind) {
  F.setDoesNotThrow();
  F.setWillReturn();
  F.setNoSync();
  F.setDoesNotFreeMemory();
  F.addFnAttr(Attribute::NoCallback);
  F.addFnAttr("call-inline-cost", "0");
  if (Kind < Marker::Usable) {
    F.setDoesNotAccessMemory();
    F.setSpeculatable();
    F.addRetAttr(Attribute::NoUndef);
    return;
  }
  F.addParamAttr(
      0, Attribute::getWithCaptureInfo(F.getContext(), CaptureInfo::none()));
  F.addFnAttr(Attribute::NoMerge);
  MemoryEffects Effects = MemoryEffects::argMemOnly(
      Kind == Marker::Usable ? ModRefInfo::Ref : ModRefInfo::Mod);
  // A store to the whole block must not make the fill of its slack look dead.
  if (coversSlack(Kind) || Kind == Marker::Usable)
    Effects |= MemoryEffects::inaccessibleMemOnly(Effects.getModRef());
  F.setMemoryEffects(Effects);
}

CallInst *zero::createMarker(IRBuilder<> &B, Marker Kind,
                             ArrayRef<Value *> Operands) {
  Module &M = *B.GetInsertBlock()->getModule();
  Function *F = M.getFunction(nameOf(Kind));
  if (!F) {
    Type *Result = Kind == Marker::Byte ? B.getInt8Ty() : B.getInt64Ty();
    F = Function::Create(
        typeOfCall(Kind >= Marker::Block ? B.getVoidTy() : Result, Operands),
        GlobalValue::ExternalLinkage, nameOf(Kind), M);
    describe(*F, Kind);
  }
  return B.CreateCall(F, Operands);
}

SmallVector<CallInst *> zero::callsOf(Module &M, Marker Kind) {
  SmallVector<CallInst *> Calls;
  if (Function *F = M.getFunction(nameOf(Kind)))
    for (User *U : F->users())
      Calls.push_back(cast<CallInst>(U));
  // The newest use comes first.
  std::reverse(Calls.begin(), Calls.end());
  return Calls;
}

CallInst *zero::siteOf(const CallInst &Fill) {
  const auto *Set = dyn_cast<MemSetInst>(&Fill);
  assert((Set || isBlockFill(&Fill)) && "not a fill");
  Value *Byte = Set ? Set->getValue() : Fill.getArgOperand(BlockByte);
  return markerOf(Byte) == Marker::Byte ? cast<CallInst>(Byte) : nullptr;
}

Policy zero::policyOf(const CallInst &Fill) {
  const CallInst *Site = markerOf(&Fill) == Marker::Byte ? &Fill : siteOf(Fill);
  const auto *Given =
      Site ? dyn_cast<ConstantInt>(Site->getArgOperand(1)) : nullptr;
  return Given ? static_cast<Policy>(Given->getZExtValue()) : Policy::All;
}

CallInst *zero::callRoutine(IRBuilder<> &B, StringRef Name, Type *Result,
                            ArrayRef<Value *> Arguments) {
  CallInst *Call = B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          (RoutinePrefix + Name).str(), typeOfCall(Result, Arguments)),
      Arguments);
  Call->setDoesNotThrow();
  return Call;
}
