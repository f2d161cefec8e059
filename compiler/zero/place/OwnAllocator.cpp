// Has an allocator with no malloc_usable_size keep the sizes of its blocks, so
// that its realloc can zero a new tail. See runtime/zero/sizes.h.

#include "zero/place/Place.h"

#include "common/IR.h"
#include "common/Settings.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::library;
using namespace hauberk::zero;

/// Null unless the module exports a function of this name that fits libc's.
static Function *definitionOf(Module &M, StringRef Name) {
  GlobalValue *Named = M.getNamedValue(Name);
  if (!Named || Named->hasLocalLinkage() || Named->isDeclarationForLinker())
    return nullptr;
  auto *F = dyn_cast_or_null<Function>(Named->getAliaseeObject());
  return F && !F->hasFnAttribute(Attribute::Naked) &&
                 libcModel(Name)->fits(shapeOf(*F->getFunctionType()))
             ? F
             : nullptr;
}

static Value *forget(Function &F) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  return callRoutine(B, "forget", B.getInt64Ty(), F.getArg(0));
}

static void noteSizes(Function &F, const Effect &Source, const Amount &Asked) {
  Value *OldSize = Source.Does == Effect::Resizes ? forget(F) : nullptr;
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  for (ReturnInst *Return : allOf<ReturnInst>(F)) {
    if (CallInst *Tail = Return->getParent()->getTerminatingMustTailCall())
      Tail->setTailCallKind(CallInst::TCK_None);
    IRBuilder<> B(Return);
    Value *Result = Return->getReturnValue();
    Value *Size = emitAmount(B, Arguments, Asked);
    if (OldSize)
      callRoutine(B, "resized", B.getVoidTy(),
                  {Result, Size, F.getArg(0), OldSize});
    else
      callRoutine(
          B, "remember", B.getVoidTy(),
          {Source.Pointer ? storedBlock(B, Result, F.getArg(0)) : Result,
           Size});
  }
}

void zero::placeInAllocator(Module &M) {
  Function *Realloc = definitionOf(M, "realloc"),
           *Free = definitionOf(M, "free");
  if (!Realloc || !Free || definitionOf(M, "malloc_usable_size") ||
      M.getCodeModel() == CodeModel::Kernel ||
      !Settings::of(*Realloc).applies(Zero))
    return;
  forget(*Free);
  SmallPtrSet<Function *, 8> Done;
  for (StringRef Name : shipped().names()) {
    const Model *Known = libcModel(Name);
    // Those with a stand-in give just the size that is asked for.
    if (!Known || !Known->find(Effect::Jitters) || Name.starts_with("_Z"))
      continue;
    const Effect &Source = Known->Effects.front();
    Function *F = definitionOf(M, Name);
    if (std::optional<Amount> Asked = Source.Length;
        Asked && F && Done.insert(F).second)
      noteSizes(*F, Source, *Asked);
  }
}
