#include "common/NewFunctions.h"

#include "common/Options.h"
#include "common/Settings.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;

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
        Model.getFnAttribute(Attribute::StackProtect),
        Model.getFnAttribute(Attribute::StackProtectReq),
        Model.getFnAttribute(Attribute::StackProtectStrong)})
    if (Baseline.isValid())
      F.addFnAttr(Baseline);
}
