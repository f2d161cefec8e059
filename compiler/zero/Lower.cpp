// Turns the fills that are left into code.

#include "abi/zero.h"
#include "common/IR.h"
#include "common/Options.h"
#include "common/Step.h"
#include "target/Target.h"
#include "zero/Explain.h"
#include "zero/Markers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

#define DEBUG_TYPE "hauberk-zero"
ALWAYS_ENABLED_STATISTIC(NumFillsKept, "Fills turned into code");

/// The bitcode of the routines. The build makes it for both C libraries of each
/// processor whose headers it finds, and it is empty for any other.
static ArrayRef<unsigned char> routinesFor(const Triple &Target) {
#if __has_embed("x86_64/runtime/zero/heap.bc")
  alignas(uint32_t) static constexpr unsigned char ForX86[] = {
#embed "x86_64/runtime/zero/heap.bc"
  };
  alignas(uint32_t) static constexpr unsigned char ForX86Musl[] = {
#embed "x86_64-musl/runtime/zero/heap.bc"
  };
  if (Target.getArch() == Triple::x86_64)
    return Target.isMusl() ? ArrayRef(ForX86Musl) : ArrayRef(ForX86);
#endif
#if __has_embed("aarch64/runtime/zero/heap.bc")
  alignas(uint32_t) static constexpr unsigned char ForArm64[] = {
#embed "aarch64/runtime/zero/heap.bc"
  };
  alignas(uint32_t) static constexpr unsigned char ForArm64Musl[] = {
#embed "aarch64-musl/runtime/zero/heap.bc"
  };
  if (Target.getArch() == Triple::aarch64)
    return Target.isMusl() ? ArrayRef(ForArm64Musl) : ArrayRef(ForArm64);
#endif
  return {};
}

namespace {

class Lowering {
public:
  explicit Lowering(Module &M) : M(M) {}
  void run();

private:
  bool replaceMalloc(CallInst &Fill);
  void clearRange(CallInst &Fill, Value *From, Value *To);
  void lowerBlock(CallInst &Fill);
  void lowerMemset(MemSetInst &Fill);
  void lowerUsable(CallInst &Usable);
  void addRoutines(const Function &Caller);

  Module &M;
};

} // namespace

static CallInst *callRoutine(Instruction &Before, StringRef Name, Type *Result,
                             ArrayRef<Value *> Arguments) {
  IRBuilder<> B(&Before);
  return callRoutine(B, Name, Result, Arguments);
}

/// A function that calls a routine which the module still lacks.
static const Function *callerOfRoutine(const Module &M) {
  for (const Function &F : M)
    if (F.isDeclaration() && F.getName().starts_with(RoutinePrefix))
      for (const User *U : F.users())
        if (const auto *Call = dyn_cast<CallInst>(U))
          return Call->getFunction();
  return nullptr;
}

/// One call does both.
bool Lowering::replaceMalloc(CallInst &Fill) {
  auto *Call = dyn_cast<CallInst>(Fill.getArgOperand(BlockAt));
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  const auto *From = dyn_cast<ConstantInt>(Fill.getArgOperand(BlockFrom));
  const auto *To = dyn_cast<ConstantInt>(Fill.getArgOperand(BlockTo));
  if (!Callee || Callee->getName() != "malloc" || Callee->arg_size() != 1 ||
      !Call->getArgOperand(0)->getType()->isIntegerTy(64) || !From || !To ||
      From->getZExtValue() >= ZERO_LARGE || To->getZExtValue() < ZERO_LARGE)
    return false;
  // The routine serves other callers too, and so would move the block.
  Settings S = Settings::of(*Fill.getFunction());
  if (S.Requested & ~S.applied() & Jitter)
    return false;
  CallInst *New =
      callRoutine(*Call, "malloc", Call->getType(), Call->getArgOperand(0));
  New->addRetAttrs(AttrBuilder(M.getContext(), Call->getRetAttributes()));
  New->addFnAttr(
      Attribute::getWithAllocSizeArgs(M.getContext(), 0, std::nullopt));
  Call->replaceAllUsesWith(New);
  Call->eraseFromParent();
  return true;
}

/// The routines know more of a block that comes straight from malloc or `new`.
void Lowering::clearRange(CallInst &Fill, Value *From, Value *To) {
  SmallVector<Value *> Arguments{Fill.getArgOperand(BlockAt), From, To};
  const auto *Call = dyn_cast<CallBase>(Arguments.front());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  StringRef Routine = "range";
  if (Fill.hasFnAttr(FromLibrary) && coversSlack(markerOf(&Fill))) {
    Routine = "block";
  } else if (Fill.hasFnAttr(FromLibrary) && Callee &&
             Callee->getName().starts_with("_Zn")) {
    Routine = "new";
    Arguments.push_back(Callee);
  }
  callRoutine(Fill, Routine, Fill.getType(), Arguments);
}

/// The routines are for user space, and use vector registers.
static bool canCallRoutines(const Function &F) {
  return F.getParent()->getCodeModel() != CodeModel::Kernel &&
         !F.hasFnAttribute(Attribute::NoImplicitFloat) &&
         !is_contained(
             split(F.getFnAttribute("target-features").getValueAsString(), ','),
             ("-" + Processor::of(F).vectorFeature()).str());
}

void Lowering::lowerMemset(MemSetInst &Fill) {
  ++NumFillsKept;
  Value *Length = Fill.getLength();
  if (computeKnownBits(Length, M.getDataLayout())
          .getMaxValue()
          .ult(ZERO_LARGE) ||
      Fill.getDestAddressSpace() || !canCallRoutines(*Fill.getFunction())) {
    // As clang marks the stores of -ftrivial-auto-var-init, for remarks and
    // tools.
    Fill.addAnnotationMetadata(RemarkName);
    return;
  }
  IRBuilder<> B(&Fill);
  callRoutine(
      Fill, "range", B.getVoidTy(),
      {Fill.getRawDest(), B.getInt64(0), B.CreateZExt(Length, B.getInt64Ty())})
      ->addParamAttr(0, Attribute::getWithCaptureInfo(M.getContext(),
                                                      CaptureInfo::none()));
  Fill.eraseFromParent();
}

void Lowering::lowerBlock(CallInst &Fill) {
  ++NumFillsKept;
  Value *Block = Fill.getArgOperand(BlockAt);
  Value *Size = Fill.getArgOperand(BlockSize);
  Value *From = Fill.getArgOperand(BlockFrom);
  IRBuilder<> B(&Fill);
  Value *To = B.CreateBinaryIntrinsic(Intrinsic::umin, Size,
                                      Fill.getArgOperand(BlockTo));
  auto *Fixed = dyn_cast<ConstantInt>(To);
  bool IsSmall = Fixed && Fixed->getZExtValue() < ZERO_LARGE;
  bool InUserSpace = M.getCodeModel() != CodeModel::Kernel;
  if (InUserSpace && markerOf(&Fill) == Marker::ResizableBlock) {
    if (markerOf(From) == Marker::Usable) {
      callRoutine(Fill, "grown", Fill.getType(),
                  {Block, Size, cast<CallInst>(From)->getArgOperand(0), From,
                   B.getInt32(Fill.hasFnAttr(FromLibrary))});
    } else if (!replaceMalloc(Fill)) {
      Value *Start = B.CreateBinaryIntrinsic(Intrinsic::umin, From, Size);
      Value *End = callRoutine(Fill, "end", Size->getType(), {Block, Size});
      clearRange(Fill, Start, End);
    }
  } else if (!IsSmall && markerOf(&Fill) == Marker::Block &&
             canCallRoutines(*Fill.getFunction())) {
    if (!replaceMalloc(Fill))
      clearRange(Fill, From, To);
  } else {
    if (!isKnownNonZero(Block, M.getDataLayout())) {
      B.SetInsertPoint(SplitBlockAndInsertIfThen(
          B.CreateIsNotNull(Block), &Fill, /*Unreachable=*/false,
          MDBuilder(M.getContext()).createLikelyBranchWeights()));
      B.SetCurrentDebugLocation(Fill.getDebugLoc());
    }
    B.CreateMemSet(B.CreatePtrAdd(Block, From), B.getInt8(0),
                   B.CreateBinaryIntrinsic(Intrinsic::usub_sat, To, From),
                   MaybeAlign())
        ->addAnnotationMetadata(RemarkName);
  }
}

/// Many a realloc is a malloc.
void Lowering::lowerUsable(CallInst &Usable) {
  Value *Block = Usable.getArgOperand(0);
  IRBuilder<> B(&Usable);
  Usable.replaceAllUsesWith(
      emitIf(B, B.CreateIsNotNull(Block), B.getInt64(0), [&] {
        return callRoutine(B, "usable", Usable.getType(), Block);
      }));
}

void Lowering::addRoutines(const Function &Caller) {
  StringRef Bitcode = toStringRef(routinesFor(M.getTargetTriple()));
  if (Bitcode.empty())
    return M.getContext().emitError(
        "hauberk: this plugin was built without the routines of 'zero' for " +
        M.getTargetTriple().getArchName() +
        "; install that processor's libc headers, and build Hauberk again");
  std::unique_ptr<Module> Source = cantFail(
      parseBitcodeFile(MemoryBufferRef(Bitcode, "hauberk"), M.getContext()));
  for (NamedMDNode &Node : make_early_inc_range(Source->named_metadata()))
    Node.eraseFromParent();
  Source->setTargetTriple(M.getTargetTriple());
  for (GlobalObject &Part : Source->global_objects()) {
    if (Part.isDeclaration())
      continue;
    Part.setLinkage(GlobalValue::LinkOnceODRLinkage);
    Part.setVisibility(GlobalValue::HiddenVisibility);
    Part.setComdat(Source->getOrInsertComdat(Part.getName()));
    if (auto *Routine = dyn_cast<Function>(&Part))
      protectLike(*Routine, Caller);
  }
  if (Linker::linkModules(M, std::move(Source), Linker::LinkOnlyNeeded))
    M.getContext().emitError("hauberk: cannot add the routines of 'zero'");
}

/// A use of the site's byte that stands for zeroing.
static Instruction *survivorOf(CallInst &Site) {
  auto Found = find_if(Site.users(),
                       [](User *U) { return markerOf(U) != Marker::Flag; });
  return Found == Site.user_end() ? nullptr : cast<Instruction>(*Found);
}

void Lowering::run() {
  for (CallInst *Flag : callsOf(M, Marker::Flag)) {
    Value *Byte = Flag->getArgOperand(0);
    bool IsZeroed =
        markerOf(Byte) != Marker::Byte || survivorOf(*cast<CallInst>(Byte));
    replaceAndRecursivelySimplify(
        Flag, IsZeroed ? Flag->getArgOperand(1)
                       : ConstantInt::get(Flag->getType(), 0));
  }
  for (Marker Kind : {Marker::Block, Marker::ResizableBlock,
                      Marker::FlaggedBlock, Marker::FlaggedResizableBlock}) {
    for (CallInst *Fill : callsOf(M, Kind)) {
      if (Kind < Marker::FlaggedBlock)
        lowerBlock(*Fill);
      Fill->eraseFromParent();
    }
  }
  for (CallInst *Usable : callsOf(M, Marker::Usable)) {
    if (!Usable->use_empty())
      lowerUsable(*Usable);
    Usable->eraseFromParent();
  }
  for (CallInst *Site : callsOf(M, Marker::Byte)) {
    for (User *U : to_vector(Site->users()))
      if (auto *Set = dyn_cast<MemSetInst>(U))
        lowerMemset(*Set);
    replaceAndRecursivelySimplify(Site,
                                  Constant::getNullValue(Site->getType()));
  }
  if (const Function *Caller = callerOfRoutine(M))
    addRoutines(*Caller);
  assert(callsOf(M, Marker::Byte).empty() && "a marker would reach the linker");
}

static void reportSites(Module &M, bool AwaitsLink) {
  // Inlining copies a site, and static functions of one name share its number.
  DenseSet<std::pair<const Value *, StringRef>> Reported;
  for (CallInst *Site : callsOf(M, Marker::Byte)) {
    const DebugLoc &Where = Site->getDebugLoc();
    StringRef File =
        Where ? sys::path::filename(Where->getFilename()) : StringRef();
    if (Instruction *Fill = survivorOf(*Site);
        Fill && Reported.insert({Site->getArgOperand(0), File}).second)
      report(*Site, *Fill, AwaitsLink);
  }
}

static bool lower(Module &M) {
  if (callsOf(M, Marker::Byte).empty() && callsOf(M, Marker::Usable).empty() &&
      !callerOfRoutine(M))
    return false;
  if (wantsExplanations(M.getContext()))
    reportSites(M, /*AwaitsLink=*/false);
  reportTotals(M);
  Lowering(M).run();
  return true;
}

/// In the place of lower(), where a link is yet to see the fills.
static bool reportBeforeLink(Module &M) {
  if (wantsExplanations(M.getContext()))
    reportSites(M, /*AwaitsLink=*/true);
  return false;
}

/// Under `hauberk lint`, prints the fills that are left, and ends the work.
static bool reportForLint(Module &M) {
  if (!options::Lint)
    return false;
  reportSites(M, /*AwaitsLink=*/false);
  outs().flush();
  // Nothing is left to optimise.
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    GlobalValue::LinkageTypes Linkage = F.getLinkage();
    F.deleteBody();
    F.setLinkage(Linkage);
    new UnreachableInst(M.getContext(),
                        BasicBlock::Create(M.getContext(), "", &F));
  }
  return true;
}

static const ModuleStep<lower> LowerStep("hauberk-zero-lower");
static const ModuleStep<reportBeforeLink> ReportStep("hauberk-zero-report");
static const ModuleStep<reportForLint> LintStep("hauberk-zero-lint");
