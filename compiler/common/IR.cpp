#include "common/IR.h"

#include "common/Options.h"
#include "common/Settings.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

bool hauberk::hasFixedFrame(Function &F) {
  return all_of(allOf<AllocaInst>(F), std::mem_fn(&AllocaInst::isStaticAlloca));
}

bool hauberk::isFirstTime(Module &M, StringRef Name) {
  return !M.getNamedMetadata(Name) && M.getOrInsertNamedMetadata(Name);
}

BasicBlock::iterator hauberk::pointBehind(Instruction &I) {
  if (auto *Invoke = dyn_cast<InvokeInst>(&I)) {
    if (!Invoke->getNormalDest()->getSinglePredecessor())
      SplitEdge(Invoke->getParent(), Invoke->getNormalDest());
    return Invoke->getNormalDest()->getFirstInsertionPt();
  }
  assert(!I.isTerminator() && "no one point follows it");
  return isa<PHINode>(I) ? I.getParent()->getFirstInsertionPt()
                         : std::next(I.getIterator());
}

Value *hauberk::emitIf(IRBuilderBase &B, Value *Condition, Value *Otherwise,
                       function_ref<Value *()> Body, MDNode *Weights) {
  Instruction *Next = &*B.GetInsertPoint();
  BasicBlock *Head = Next->getParent();
  Instruction *End = SplitBlockAndInsertIfThen(Condition, Next,
                                               /*Unreachable=*/false, Weights);
  B.SetInsertPoint(End);
  Value *Computed = Body();
  B.SetInsertPoint(Next);
  if (!Otherwise)
    return nullptr;
  PHINode *Phi = B.CreatePHI(Otherwise->getType(), 2);
  Phi->addIncoming(Otherwise, Head);
  Phi->addIncoming(Computed, End->getParent());
  return Phi;
}

FunctionType *hauberk::typeOfCall(Type *Result, ArrayRef<Value *> Arguments) {
  return FunctionType::get(
      Result, map_to_vector(Arguments, std::mem_fn(&Value::getType)),
      /*isVarArg=*/false);
}

CallBase *hauberk::supersede(CallBase &Old, FunctionCallee Callee,
                             ArrayRef<Value *> Arguments) {
  IRBuilder<> B(&Old);
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Old))
    New = B.CreateInvoke(Callee, Invoke->getNormalDest(),
                         Invoke->getUnwindDest(), Arguments);
  else
    New = B.CreateCall(Callee, Arguments);
  Old.replaceAllUsesWith(New);
  return New;
}

GlobalVariable &hauberk::runtimeVariable(Module &M, StringRef Name) {
  GlobalVariable *Variable =
      M.getOrInsertGlobal(Name, PointerType::getUnqual(M.getContext()));
  Variable->setVisibility(GlobalValue::HiddenVisibility);
  return *Variable;
}

GlobalValue &hauberk::runtimeFunction(Module &M, const Twine &Name,
                                      FunctionType *Type) {
  if (!Type)
    Type = typeOfCall(llvm::Type::getVoidTy(M.getContext()), {});
  auto *Callee =
      cast<GlobalValue>(M.getOrInsertFunction(Name.str(), Type).getCallee());
  Callee->setVisibility(GlobalValue::HiddenVisibility);
  return *Callee;
}

CallInst *hauberk::callRuntime(IRBuilderBase &B, const Twine &Name,
                               ArrayRef<Value *> Arguments, Type *Result) {
  FunctionType *Type = typeOfCall(Result ? Result : B.getVoidTy(), Arguments);
  Module &M = *B.GetInsertBlock()->getModule();
  return B.CreateCall(Type, &runtimeFunction(M, Name, Type), Arguments);
}

Value *hauberk::opaqueCopy(IRBuilderBase &B, Value *Word) {
  return B.CreateCall(InlineAsm::get(typeOfCall(Word->getType(), Word), "",
                                     "=r,0", /*hasSideEffects=*/true),
                      Word);
}

Function *hauberk::createFunction(Module &M, FunctionType *Type,
                                  GlobalValue::LinkageTypes Linkage,
                                  const Twine &Name) {
  Function *F = Function::createWithDefaultAttr(Type, Linkage, 0, Name, &M);
  if (!F->hasLocalLinkage())
    F->setComdat(M.getOrInsertComdat(F->getName()));
  if (options::asksFor(Baseline)) {
    F->addFnAttr(Attribute::StackProtectStrong);
    F->addFnAttr("probe-stack", "inline-asm");
  } else if (options::asksFor(Cookies)) {
    F->addFnAttr(Attribute::StackProtect);
  }
  return F;
}

void hauberk::protectLike(Function &F, const Function &Model) {
  Settings S = Settings::of(Model);
  S.PointerChecks = S.ForeignChecks = 0;
  // F serves the whole module, so one function's exemption is not F's.
  for (const Function &Other : *Model.getParent())
    if (Settings Own = Settings::of(Other); Own.Requested) {
      S.ExemptByAttribute &= Own.ExemptByAttribute;
      S.ExemptByList &= Own.ExemptByList;
    }
  if (S.Requested)
    S.attachTo(F);
  copyBaseline(F, Model);
}

void hauberk::copyBaseline(Function &F, const Function &Model) {
  for (Attribute Baseline :
       {Model.getFnAttribute("probe-stack"),
        Model.getFnAttribute("frame-pointer"),
        Model.getFnAttribute("branch-target-enforcement"),
        Model.getFnAttribute("guarded-control-stack"),
        Model.getFnAttribute("sign-return-address"),
        Model.getFnAttribute("sign-return-address-key"),
        Model.getFnAttribute(Attribute::StackProtect),
        Model.getFnAttribute(Attribute::StackProtectReq),
        Model.getFnAttribute(Attribute::StackProtectStrong)})
    if (Baseline.isValid())
      F.addFnAttr(Baseline);
}

std::string hauberk::readableName(StringRef Symbol) {
  std::string Name;
  return nonMicrosoftDemangle(Symbol, Name, /*CanHaveLeadingDot=*/false,
                              /*ParseParams=*/false)
             ? Name
             : Symbol.str();
}

unsigned hauberk::wordsOf(const Argument &Parameter) {
  Type *Whole = Parameter.getType();
  Type *Part = Whole->isArrayTy() ? Whole->getArrayElementType() : Whole;
  if (!Part->isIntOrPtrTy() || Parameter.hasByValAttr())
    return 0;
  return divideCeil(
      Parameter.getParent()->getDataLayout().getTypeStoreSize(Whole),
      sizeof(uint64_t));
}
