#include "common/IR.h"

#include "llvm/ADT/SmallVectorExtras.h"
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
