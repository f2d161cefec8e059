// Changes to the IR that keep a function's frame where its check expects it.

#include "common/IR.h"
#include "common/Step.h"
#include "target/Target.h"

#include "llvm/IR/Intrinsics.h"

using namespace llvm;
using namespace hauberk;

/// The calls of an intrinsic in protected functions.
static SmallVector<Instruction *> callsOf(Module &M, Intrinsic::ID Which) {
  SmallVector<Instruction *> Calls;
  for (Function &Callee : M)
    if (Callee.getIntrinsicID() == Which)
      for (User *U : Callee.users())
        if (auto *Call = cast<Instruction>(U);
            Settings::of(*Call->getFunction()).applies(Returns))
          Calls.push_back(Call);
  return Calls;
}

static bool prepare(Module &M) {
  // A tail call would give away the frame, tag included, that
  // __builtin_longjmp will come back to.
  for (Instruction *Call : callsOf(M, Intrinsic::eh_sjlj_setjmp))
    Call->getFunction()->addFnAttr("disable-tail-calls", "true");
  // An array whose length turned out to be constant leaves these behind. They
  // would load the stack pointer from writable memory, for nothing.
  for (Instruction *Call : callsOf(M, Intrinsic::stackrestore))
    if (hasFixedFrame(*Call->getFunction()))
      Call->eraseFromParent();
  for (Function &F : M)
    if (Settings::of(F).applies(Returns))
      Processor::of(F).prepareFrame(F);
  return true;
}

static const ModuleStep<prepare> PrepareStep("hauberk-returns-prepare");
