// The pass that places fills. It also defines the values that would write
// nothing.

#include "zero/place/Place.h"

#include "common/Annotations.h"
#include "common/IR.h"
#include "common/Options.h"
#include "common/Step.h"
#include "zero/Explain.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

#define DEBUG_TYPE "hauberk-zero"
ALWAYS_ENABLED_STATISTIC(NumSites, "Allocations given a fill");

static cl::opt<Policy>
    ChosenPolicy("hauberk-zero",
                 cl::desc("What makes an unwritten byte unsafe"),
                 cl::values(clEnumValN(Policy::Reads, "reads", "Any read"),
                            clEnumValN(Policy::Leaks, "leaks", "A way out"),
                            clEnumValN(Policy::All, "all", "Anything")));

Sites::Sites(Function &F)
    : F(F), Explains(wantsExplanations(F.getContext())),
      Body(cast<Instruction>(
          IRBuilder<>(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
              .CreateIntrinsic(Intrinsic::donothing, {}))) {
  Body->setDebugLoc(DebugLoc());
}

CallInst *Sites::add(const Twine &Subject, const DebugLoc &Where) {
  ++NumSites;
  IRBuilder<> B(Body);
  B.SetCurrentDebugLocation(Explains ? Where : DebugLoc());
  if (DISubprogram *Scope = F.getSubprogram(); Explains && !Where && Scope)
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), Scope->getLine(), 1, Scope));
  CallInst *Site =
      createMarker(B, Marker::Byte,
                   {B.getInt64(xxh3_64bits(F.getName()) + Count++),
                    B.getInt8(static_cast<uint8_t>(ChosenPolicy.getValue()))});
  if (Explains)
    setSubject(*Site, Subject.str());
  return Site;
}

std::optional<StringRef> zero::declarationAt(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  StringRef Text;
  if (Call &&
      is_contained({Intrinsic::var_annotation, Intrinsic::annotation},
                   Call->getIntrinsicID()) &&
      getConstantStringInfo(Call->getArgOperand(1), Text) &&
      Text.consume_front(AnnotationPrefix))
    return Text;
  return std::nullopt;
}

/// With zeroes for its undefined parts, which the optimiser need not copy.
static Constant *defined(Constant *C) {
  if (isa<UndefValue>(C))
    return Constant::getNullValue(C->getType());
  auto *Whole = dyn_cast<ConstantAggregate>(C);
  if (!Whole)
    return C;
  SmallVector<Constant *> Parts;
  for (Value *Part : Whole->operands())
    Parts.push_back(defined(cast<Constant>(Part)));
  if (equal(Parts, Whole->operand_values()))
    return C;
  if (auto *Record = dyn_cast<StructType>(C->getType()))
    return ConstantStruct::get(Record, Parts);
  if (auto *Array = dyn_cast<ArrayType>(C->getType()))
    return ConstantArray::get(Array, Parts);
  return ConstantVector::get(Parts);
}

/// A vector of three is stored as one of four.
static void defineStored(StoreInst &Store) {
  Value *Stored = Store.getValueOperand();
  if (auto *Fixed = dyn_cast<Constant>(Stored))
    Store.setOperand(0, defined(Fixed));
  if (auto *Lanes = dyn_cast<ShuffleVectorInst>(Stored)) {
    SmallVector<int> Mask(Lanes->getShuffleMask());
    replace(Mask, PoisonMaskElem, 0);
    Lanes->setShuffleMask(Mask);
  }
}

/// va_arg copies whole registers, so the rest of one that holds a struct's
/// short field becomes that struct's padding.
static void widenVariadic(CallBase &Call) {
  constexpr unsigned WordBits = 64;
  for (Use &Part :
       drop_begin(Call.args(), Call.getFunctionType()->getNumParams())) {
    Type *Narrow = Part->getType();
    unsigned Bits = Narrow->getPrimitiveSizeInBits().getKnownMinValue();
    if (!Bits || Bits >= WordBits || Narrow->isScalableTy() ||
        isa<IntrinsicInst>(Call) ||
        Call.paramHasAttr(Part.getOperandNo(), Attribute::NoUndef))
      continue;
    IRBuilder<> B(&Call);
    Value *Word =
        B.CreateZExt(B.CreateBitCast(Part, B.getIntNTy(Bits)), B.getInt64Ty());
    Part.set(Narrow->isIntegerTy() ? Word
                                   : B.CreateBitCast(Word, B.getDoubleTy()));
  }
}

static void place(Function &F, const library::Models &Library) {
  SmallVector<Instruction *> Declarations;
  Settings S = Settings::of(F);
  bool Applies =
      (!S.Requested || S.applies(Zero)) && !F.hasFnAttribute(Attribute::Naked);
  for (Instruction &I : instructions(F)) {
    if (declarationAt(I))
      Declarations.push_back(&I);
    else if (auto *Store = dyn_cast<StoreInst>(&I); Store && Applies)
      defineStored(*Store);
    else if (auto *Call = dyn_cast<CallBase>(&I); Call && Applies)
      widenVariadic(*Call);
  }
  if (Applies) {
    Sites Made(F);
    placeOnStack(Made);
    placeOnHeap(Made, Library);
  }
  for (Instruction *Annotation : Declarations) {
    if (!Annotation->use_empty())
      Annotation->replaceAllUsesWith(Annotation->getOperand(0));
    Annotation->eraseFromParent();
  }
}

/// Runs before anything can fold an unwritten byte.
static bool placeFills(Module &M) {
  if (!options::asksFor(Zero) || !isFirstTime(M, "hauberk.zero.placed"))
    return false;
  library::Models Library(M);
  for (GlobalVariable &Global : M.globals())
    if (Global.hasInitializer() && !Global.hasSection())
      Global.setInitializer(defined(Global.getInitializer()));
  for (Function &F : M)
    if (!F.isDeclaration())
      place(F, Library);
  placeInAllocator(M);
  dropUnusedAnnotationTexts(M);
  return true;
}

static const ModuleStep<placeFills> PlaceStep("hauberk-zero-place");
