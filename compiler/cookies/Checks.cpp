// Sets a function's cookie, and checks it at each way out.
//
//     cookie = (salt * stack pointer) ^ secret
//
// A frame with alloca takes its frame pointer instead. The secret is that of
// the stack protector, which libc draws at each exec.
//
// The salt is an odd number from the function's name, times 256. So the cookie
// differs between frames, and between functions that take turns at one address,
// yet keeps the secret's zero byte, which ends a string that runs into it.

#include "abi/names.h"
#include "common/IR.h"
#include "common/Record.h"
#include "common/Step.h"
#include "common/Versions.h"
#include "cookies/Locals.h"
#include "cookies/Region.h"
#include "target/Libc.h"

#include "llvm/CodeGen/Analysis.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace hauberk;

#define DEBUG_TYPE "hauberk-cookies"
ALWAYS_ENABLED_STATISTIC(NumCookieChecks, "Checks of a cookie");

/// It fits a signed 32-bit immediate.
static uint64_t saltOf(const Function &F) {
  constexpr uint64_t Random = 0x3ffffe00, Always = 0x40000100;
  return (xxh3_64bits(F.getName()) & Random) | Always;
}

/// Whether the program goes on in a caller, whose frame an overflow may have
/// reached.
static bool leavesForCaller(const CallBase &Call) {
  if (!Call.doesNotReturn())
    return false;
  return !Call.doesNotThrow() ||
         Libc::of(Call.getModule()->getTargetTriple())
             .isLongjmp(Call.getCalledOperand()->getName());
}

namespace {

class Checker {
public:
  Checker(Function &F, const TargetMachine &Target)
      : F(F), Target(Target), B(F.getContext()), IsFixed(hasFixedFrame(F)),
        Recover(Settings::of(F).recovers(Cookies)) {}
  void run();

private:
  Instruction *exitOf(BasicBlock &Block) const;
  Value *cookie();
  void check(Instruction &Exit);
  void report(Instruction &Before);

  Function &F;
  const TargetMachine &Target;
  IRBuilder<> B;
  const bool IsFixed, Recover;
  AllocaInst *Slot = nullptr;
  BasicBlock *SharedFailure = nullptr;
};

struct ChecksPass : FunctionPass {
  static inline char ID;
  ChecksPass() : FunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<TargetPassConfig>();
  }
  bool runOnFunction(Function &F) override {
    if (!F.hasFnAttribute(HasCookie))
      return false;
    Checker(F, getAnalysis<TargetPassConfig>().getTM<TargetMachine>()).run();
    return true;
  }
};

} // namespace

/// The instruction, if any, with which the function leaves from this block.
Instruction *Checker::exitOf(BasicBlock &Block) const {
  for (Instruction &I : Block)
    if (auto *Call = dyn_cast<CallBase>(&I); Call && leavesForCaller(*Call))
      return Call;
  if (!isa<ReturnInst>(Block.getTerminator()))
    return nullptr;
  if (CallInst *Guaranteed = Block.getTerminatingMustTailCall())
    return Guaranteed;
  // A callee that is marked `tail` touches no local. But a structure that it
  // takes by value is copied into this frame, and may overflow there.
  for (Instruction &I : Block) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Call->isTailCall())
      continue;
    if (Call->hasByValArgument())
      Call->setTailCall(false);
    else if (isInTailCallPosition(*Call, Target))
      return Call;
  }
  return Block.getTerminator();
}

/// Computed anew each time, so that no part of it waits where an overflow can
/// reach. Code generation takes the frame pointer for a constant, and would
/// keep the product.
Value *Checker::cookie() {
  bool HasFixedDepth = IsFixed && !Settings::of(F).applies(Jitter);
  Value *Frame =
      HasFixedDepth
          ? B.CreateStackSave()
          : opaqueCopy(B, B.CreateIntrinsic(Intrinsic::frameaddress,
                                            B.getPtrTy(), B.getInt32(0)));
  Value *Bound = B.CreateMul(B.CreatePtrToInt(Frame, B.getInt64Ty()),
                             B.getInt64(saltOf(F)));
  const TargetLowering &Lowering =
      *Target.getSubtargetImpl(F)->getTargetLowering();
  Value *Secret = stackGuardAddress(Lowering, B);
  if (Secret)
    return B.CreateXor(
        Bound, B.CreateLoad(B.getInt64Ty(), Secret, /*isVolatile=*/true));
  // It is a global. This way, not even its address waits in the frame.
  declareStackGuard(Lowering, *F.getParent());
  return B.CreateXor(
      Bound, B.CreatePtrToInt(B.CreateIntrinsic(Intrinsic::stackguard, {}),
                              B.getInt64Ty()));
}

void Checker::report(Instruction &Before) {
  auto *Routine = cast<Function>(&runtimeFunction(
      *F.getParent(), Recover ? RECOVER_COOKIE_SYMBOL : FailCookie));
  Routine->setDoesNotThrow();
  if (!Recover)
    Routine->setDoesNotReturn();
  B.SetInsertPoint(&Before);
  if (DISubprogram *Source = F.getSubprogram())
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), Source->getLine(), 0, Source));
  B.CreateCall(Routine);
}

void Checker::check(Instruction &Exit) {
  ++NumCookieChecks;
  B.SetInsertPoint(&Exit);
  Value *Expected = cookie();
  Value *Differs = B.CreateICmpNE(
      B.CreateLoad(B.getInt64Ty(), Slot, /*isVolatile=*/true), Expected);
  MDNode *Rarely = MDBuilder(F.getContext()).createUnlikelyBranchWeights();
  Instruction *End = SplitBlockAndInsertIfThen(
      Differs, &Exit, /*Unreachable=*/!Recover, Rarely, /*DTU=*/nullptr,
      /*LI=*/nullptr, SharedFailure);
  if (SharedFailure)
    return;
  report(*End);
  End->getParent()->moveAfter(&F.back());
  if (!Recover)
    SharedFailure = End->getParent();
}

void Checker::run() {
  cookies::Region Guarded = cookies::findRegion(F);
  SmallVector<Instruction *> Exits;
  for (BasicBlock *Block : Guarded.Blocks) {
    // At the end of a variable-length array's scope the stack pointer may be
    // loaded from a slot above the array. A report could not run after that.
    for (Instruction &I : *Block)
      if (!IsFixed && match(&I, m_Intrinsic<Intrinsic::stackrestore>()))
        Exits.push_back(&I);
    if (Instruction *Exit = exitOf(*Block))
      Exits.push_back(Exit);
  }
  for (BasicBlock *Block : Guarded.WaysOut)
    Exits.push_back(Block->getTerminator());

  Slot = new AllocaInst(B.getPtrTy(), /*AddrSpace=*/0, "cookie",
                        F.getEntryBlock().begin());
  cookies::placeAboveLocals(*Slot);
  for (BasicBlock *Block : Guarded.WaysIn) {
    B.SetInsertPoint(Block->getFirstNonPHIOrDbgOrAlloca());
    B.SetCurrentDebugLocation({});
    B.CreateStore(cookie(), Slot, /*isVolatile=*/true);
  }
  for (Instruction *Exit : Exits)
    check(*Exit);
}

static const CodeGenStep<ChecksPass> ChecksStep("hauberk-cookies-checks");
