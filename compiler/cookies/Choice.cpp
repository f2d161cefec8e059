// Gives each function a cookie, its ordinary canary, or neither. The canary
// goes only where a cookie takes its place, or where all that it would guard
// is proved to stay in bounds.

#include "common/Canary.h"
#include "common/ModuleStep.h"
#include "cookies/Bounds.h"
#include "cookies/Layout.h"
#include "cookies/Levels.h"
#include "cookies/Parameters.h"
#include "cookies/Passes.h"
#include "cookies/Region.h"

#include "llvm/CodeGen/StackProtector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::cookies;

static void dropCanary(Function &F) {
  for (auto Kind : {Attribute::StackProtect, Attribute::StackProtectStrong,
                    Attribute::StackProtectReq})
    F.removeFnAttr(Kind);
}

static bool needsCookie(Function &F, const LocalSet &Exposed) {
  if (F.hasFnAttribute(Attribute::Naked))
    return false;
  Level L = levelOf(F);
  // -fstack-protector-all asks for a check whether or not it is needed.
  return F.hasFnAttribute(Attribute::StackProtectReq) ||
         any_of(localsOf(F), [&](const AllocaInst *Local) {
           return Exposed.contains(Local) && guards(L, *Local);
         });
}

static void giveCookie(Function &F, const LocalSet &Exposed) {
  if (F.hasFnAttribute(Attribute::StackProtectReq))
    F.addFnAttr(OnAllPaths);
  planLayout(F, Exposed);
  dropCanary(F);
  F.addFnAttr(HasCookie);
  shadowScalars(F);
}

static bool passesByValue(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->hasByValArgument();
}

static void dropNeedlessCanary(Function &F, const LocalSet &Exposed) {
  DenseMap<const AllocaInst *, MachineFrameInfo::SSPLayoutKind> Guarded;
  SSPLayoutAnalysis::requiresStackProtector(&F, &Guarded);
  auto IsExposed = [&](const AllocaInst *Local) {
    return Exposed.contains(Local);
  };
  if (any_of(make_first_range(Guarded), IsExposed))
    return;
  // The callee's copy of an argument lies in this frame, but is no local.
  if (!Guarded.empty() && any_of(instructions(F), passesByValue))
    return;
  if (F.hasFnAttribute(Attribute::StackProtectStrong) ||
      none_of(localsOf(F), IsExposed))
    F.addFnAttr(StaysInBounds);
  dropCanary(F);
}

static bool choose(Module &M) {
  // The analysis knows only locals, so all structures are copied at first.
  SmallVector<std::pair<Function *, SmallVector<Shadow, 0>>> Functions;
  SmallVector<AllocaInst *> Locals;
  for (Function &F : M)
    if (levelOf(F) != Level::Off) {
      Functions.emplace_back(&F, shadowStructures(F));
      append_range(Locals, localsOf(F));
    }

  LocalSet Exposed = findExposed(M, Locals);
  for (auto &[F, Shadows] : Functions) {
    if (needsCookie(*F, Exposed)) {
      giveCookie(*F, Exposed);
      continue;
    }
    for (const Shadow &Needless : Shadows)
      Needless.undo();
    dropNeedlessCanary(*F, Exposed);
  }
  return !Functions.empty();
}

Pass *cookies::createChoice() {
  return new ModuleStep<choose>("Hauberk cookies: choice");
}
