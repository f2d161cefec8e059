#include "common/NewFunctions.h"

#include "common/Canary.h"
#include "common/Options.h"
#include "common/Settings.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;

static constexpr StringLiteral ForwarderPrefix = "__hauberk_to_";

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
  Settings S = Settings::of(Model).value_or(Settings());
  S.PointerChecks = S.ForeignChecks = 0;
  // F serves the whole module, so one function's exemption is not F's.
  for (const Function &Other : *Model.getParent())
    if (std::optional<Settings> Own = Settings::of(Other)) {
      S.ExemptByAttribute &= Own->ExemptByAttribute;
      S.ExemptByList &= Own->ExemptByList;
    }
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

void hauberk::forwardAddress(Function &Real) {
  auto IsAddress = [](Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    return !Call || !Call->isCallee(&U);
  };
  if (none_of(Real.uses(), IsAddress))
    return;
  Function *Forwarder = createFunction(
      *Real.getParent(), Real.getFunctionType(),
      GlobalValue::LinkOnceODRLinkage, ForwarderPrefix + Real.getName());
  Forwarder->setVisibility(GlobalValue::HiddenVisibility);
  Forwarder->setUWTableKind(UWTableKind::Default);
  Real.replaceUsesWithIf(Forwarder, IsAddress);
  IRBuilder<> B(BasicBlock::Create(Real.getContext(), "", Forwarder));
  B.CreateRet(B.CreateCall(
      &Real, SmallVector<Value *>(make_pointer_range(Forwarder->args()))));
}

bool hauberk::isForwarder(const Function &F) {
  return F.getName().starts_with(ForwarderPrefix);
}
