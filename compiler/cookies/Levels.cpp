// Which locals call for a cookie.

#include "cookies/Locals.h"

#include "common/Annotations.h"
#include "common/IR.h"
#include "common/Options.h"
#include "common/Step.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::cookies;

static cl::opt<bool>
    AsksForStrict("hauberk-cookies-strict",
                  cl::desc("A cookie for every address-taken local"));

static constexpr StringLiteral StrictAttribute = "hauberk-cookies-strict";

Level cookies::levelOf(const Function &F) {
  if (F.isDeclaration() || !Settings::of(F).applies(Cookies))
    return Level::Off;
  return F.hasFnAttribute(StrictAttribute) ? Level::Strict : Level::Buffers;
}

bool cookies::guards(Level L, const AllocaInst &Local) {
  return L == Level::Strict || (L == Level::Buffers && isBuffer(Local));
}

/// The driver turns the stack protector on, so a function lacks it only by
/// no_stack_protector, -fno-stack-protector or the want of a libc. Such code
/// may run with no thread block, or may change the secret in it.
static bool canReadSecret(const Function &F) {
  return F.hasStackProtectorFnAttr() &&
         F.getParent()->getStackProtectorGuard() != "global";
}

static bool giveLevels(Module &M) {
  if (!options::asksFor(Cookies))
    return false;
  for (Function &F : M) {
    if (levelOf(F) == Level::Off)
      continue;
    if (!canReadSecret(F)) {
      Settings S = Settings::of(F);
      S.ExemptByAttribute |= Cookies;
      S.attachTo(F);
      continue;
    }
    if (AsksForStrict)
      F.addFnAttr(StrictAttribute);
    addLinkGuard(M);
  }
  for (Function &F : M)
    copyRecordsOfCaller(F);
  dropUnusedAnnotationTexts(M);
  return true;
}

/// Follows the calls up from each function with a local that `L` guards, as far
/// as inlining could carry that local.
static bool keepApart(Module &M, Level L) {
  SetVector<Function *> Carriers;
  auto IsGuarded = [&](const AllocaInst *Local) {
    return guards(L, *Local) && !isAllocaPromotable(Local);
  };
  for (Function &F : M)
    if (levelOf(F) >= L && any_of(allOf<AllocaInst>(F), IsGuarded))
      Carriers.insert(&F);

  bool Changed = false;
  for (size_t Next = 0; Next < Carriers.size(); ++Next) {
    Function *Callee = Carriers[Next];
    for (Use &U : Callee->uses()) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      if (!Call || !Call->isCallee(&U))
        continue;
      if (levelOf(*Call->getFunction()) >= L) {
        Carriers.insert(Call->getFunction());
      } else if (!Call->hasFnAttr(Attribute::AlwaysInline)) {
        Call->setIsNoInline();
        Changed = true;
      }
    }
  }
  return Changed;
}

/// Keeps a local from being inlined into a function whose level would not guard
/// it.
static bool keepLevelsApart(Module &M) {
  bool Changed = keepApart(M, Level::Buffers);
  return keepApart(M, Level::Strict) || Changed;
}

static const ModuleStep<giveLevels> LevelsStep("hauberk-cookies-levels");
static const ModuleStep<keepLevelsApart>
    ApartStep("hauberk-cookies-keep-apart");
