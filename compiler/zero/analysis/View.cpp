#include "zero/analysis/View.h"

#include "common/Versions.h"
#include "zero/Markers.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

static constexpr int64_t StepsForFunction = 20000, StepsForInstruction = 40;
static constexpr unsigned Bits = 64;

Function *View::copyOriginal() {
  Function *F =
      Function::Create(Original.getFunctionType(), GlobalValue::PrivateLinkage,
                       "", Original.getParent());
  F->setAttributes(Original.getAttributes());
  DenseMap<const Value *, Value *> Copies(Original.getInstructionCount());
  for (auto [From, To] : zip(Original.args(), F->args()))
    Copies[&From] = &To;
  for (BasicBlock &Block : Original) {
    BasicBlock *New = BasicBlock::Create(F->getContext(), "", F);
    Copies[&Block] = New;
    for (Instruction &I : Block) {
      Instruction *Clone = I.clone();
      Clone->insertInto(New, New->end());
      Copies[&I] = Clone;
      if (isFill(&I))
        Fills[&I] = Clone;
    }
  }
  for (Instruction &I : instructions(*F)) {
    for (Use &Operand : I.operands())
      if (!isa<Constant>(Operand))
        if (Value *New = Copies.lookup(Operand))
          Operand.set(New);
    if (auto *Phi = dyn_cast<PHINode>(&I))
      for (auto [Index, Block] : enumerate(Phi->blocks()))
        Phi->setIncomingBlock(Index, cast<BasicBlock>(Copies[Block]));
  }
  return F;
}

bool zero::takesOnlyAddress(Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  return Call && Call->isArgOperand(&U) &&
         Call->doesNotAccessMemory(U.getOperandNo()) &&
         !capturesAnyProvenance(Call->getCaptureInfo(U.getOperandNo()));
}

static void promoteVariables(Function &F, DominatorTree &Dominators) {
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : F.getEntryBlock()) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    if (!Local)
      continue;
    Local->replaceUsesWithIf(ConstantPointerNull::get(Local->getType()),
                             takesOnlyAddress);
    if (isAllocaPromotable(Local))
      Variables.push_back(Local);
  }
  PromoteMemToReg(Variables, Dominators);
  // `likely` would hide what a branch tests.
  for (Instruction &I : instructions(F))
    if (auto *Hint = dyn_cast<CallInst>(&I);
        Hint && Hint->getIntrinsicID() == Intrinsic::expect)
      Hint->replaceAllUsesWith(Hint->getArgOperand(0));
}

View::View(Function &Original, bool Promote, TargetLibraryInfo &Library)
    : Original(Original), Copy(Promote ? copyOriginal() : nullptr),
      Body(Copy ? *Copy : Original), Dominators(Body), Loops(Dominators),
      Assumptions(Body), Scalars(Body, Library, Assumptions, Dominators, Loops),
      Ranges(valueRanges(Body, Assumptions)),
      ReturnsTwice(Body.callsFunctionThatReturnsTwice()) {
  if (Promote)
    promoteVariables(Body, Dominators);
  Budget = StepsForFunction + StepsForInstruction * Body.getInstructionCount();
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Body)) {
    Ranks.try_emplace(Block, Ranks.size());
    if (isa<ReturnInst>(Block->getTerminator()))
      Returns.push_back(Block);
  }
  for (auto Component = scc_begin(&Body); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      Cyclic.insert_range(*Component);
}

std::optional<int64_t> zero::constantOf(const SCEV *S) {
  if (const auto *Number = dyn_cast_or_null<SCEVConstant>(S))
    return Bytes::clamp(Number->getAPInt().getSExtValue());
  return std::nullopt;
}

const SCEV *View::size(TypeSize Bytes) {
  return Scalars.getSizeOfExpr(number(0)->getType(), Bytes);
}

const SCEV *View::number(int64_t Value) {
  return Scalars.getConstant(APInt(Bits, Value, /*isSigned=*/true));
}

const SCEV *View::length(Value *V, const Instruction *At) {
  return Scalars.getTruncateOrZeroExtend(
      Scalars.getSCEVAtScope(V, Loops.getLoopFor(At->getParent())),
      Type::getInt64Ty(V->getContext()));
}

const SCEV *View::offset(Value *Pointer, Value *Root, const Instruction *At) {
  if (Pointer == Root)
    return number(0);
  if (Pointer->getType() != Root->getType())
    return nullptr;
  APInt Fixed(Bits, 0);
  if (Pointer->stripAndAccumulateConstantOffsets(
          Body.getDataLayout(), Fixed, /*AllowNonInbounds=*/true) == Root)
    return Scalars.getConstant(Fixed);
  const SCEV *Offset =
      Scalars.getMinusSCEV(Scalars.getSCEV(Pointer), Scalars.getSCEV(Root));
  if (isa<SCEVCouldNotCompute>(Offset))
    return nullptr;
  return Scalars.getSCEVAtScope(Offset, Loops.getLoopFor(At->getParent()));
}

const SCEV *View::sum(const SCEV *A, const SCEV *B) {
  return A && B ? Scalars.getAddExpr(A, B) : nullptr;
}

ConstantRange View::rangeOnEdge(Value *V, BasicBlock *From, BasicBlock *To) {
  if (V->getType()->isIntegerTy())
    return Ranges.getConstantRangeOnEdge(V, From, To);
  ConstantRange Null(APInt(Bits, 0));
  const auto *IsNull = dyn_cast_or_null<ConstantInt>(Ranges.getPredicateOnEdge(
      CmpInst::ICMP_EQ, V, Constant::getNullValue(V->getType()), From, To));
  if (!IsNull)
    return ConstantRange::getFull(Bits);
  return IsNull->isOne() ? Null : Null.inverse();
}

SmallVector<Instruction *> View::branchesOn(Value *V) {
  constexpr size_t Most = 32;
  SmallVector<Instruction *> Branches;
  SmallSetVector<Value *, 8> Tests;
  Tests.insert(V);
  for (size_t Next = 0; Next < std::min(Tests.size(), Most); ++Next)
    for (User *U : Tests[Next]->users()) {
      auto *I = cast<Instruction>(U);
      if (isa<ICmpInst, BinaryOperator, SelectInst, CastInst>(I) &&
          I->getType()->isIntegerTy())
        Tests.insert(I);
      else if (isa<ConditionalBranch, SwitchInst>(I) &&
               I->getNumSuccessors() <= Most)
        Branches.push_back(I);
    }
  return Branches;
}

/// At most how often `At` runs each time that the loop is entered.
static const SCEV *rounds(View &V, const Loop &L, const Instruction *At) {
  ScalarEvolution &Scalars = V.Scalars;
  SmallVector<BasicBlock *> Exits;
  L.getExitingBlocks(Exits);
  for (BasicBlock *Exit : Exits) {
    const SCEV *Count =
        Scalars.getExitCount(&L, Exit, ScalarEvolution::SymbolicMaximum);
    if (isa<SCEVCouldNotCompute>(Count) ||
        Scalars.getTypeSizeInBits(Count->getType()) > Bits)
      continue;
    Count = Scalars.getNoopOrZeroExtend(Count, V.number(0)->getType());
    return V.Dominators.properlyDominates(Exit, At->getParent())
               ? Count
               : V.sum(Count, V.number(1));
  }
  return nullptr;
}

Extent View::overLoops(Extent Where, const Instruction *At) {
  while (const auto *Walk = dyn_cast_or_null<SCEVAddRecExpr>(Where.Start)) {
    const Loop *L = Walk->getLoop();
    if (!Walk->isAffine() || !L->contains(At) || !Where.Length ||
        !Scalars.isLoopInvariant(Where.Length, L))
      break;
    const SCEV *Step = Walk->getStepRecurrence(Scalars);
    std::optional<int64_t> Stride = constantOf(Step);
    const SCEV *Count = Stride > 0 ? rounds(*this, *L, At) : nullptr;
    if (!Count)
      break;
    // The last round ends a length after its own start.
    const SCEV *Span = Scalars.getMulExpr(Count, Step);
    std::optional<int64_t> Each = constantOf(Where.Length);
    if (Each < 0 || Each > Stride || !Each)
      Span = sum(Span, Scalars.getMinusSCEV(Where.Length, Step));
    Where = {Walk->getStart(), Span};
  }
  return Where;
}

Bytes View::hull(Extent Where) {
  if (!Where.Start)
    return Bytes::all();
  auto Signed = [](const APInt &N) { return Bytes::clamp(N.getSExtValue()); };
  ConstantRange Starts = Scalars.getSignedRange(Where.Start);
  uint64_t Longest = Bytes::Far;
  if (Where.Length)
    Longest =
        Scalars.getUnsignedRangeMax(Where.Length).getLimitedValue(Longest);
  return {Signed(Starts.getSignedMin()),
          Longest == Bytes::Far
              ? Bytes::Far
              : Signed(Starts.getSignedMax()) + int64_t(Longest)};
}

/// The x of max(0, x), which is how often `for (i = 0; i < x; i++)` runs.
static const SCEV *withoutFloor(const SCEV *S) {
  if (const auto *Wide = dyn_cast<SCEVZeroExtendExpr>(S))
    S = Wide->getOperand();
  const auto *Max = dyn_cast<SCEVSMaxExpr>(S);
  return Max && Max->getNumOperands() == 2 && Max->getOperand(0)->isZero()
             ? Max->getOperand(1)
             : nullptr;
}

bool View::atMost(const SCEV *A, const SCEV *B, const Instruction *At) {
  if (A == B)
    return true;
  if (const SCEV *Count = withoutFloor(A))
    if (atMost(Scalars.getNoopOrZeroExtend(Count, B->getType()), B, At) ||
        atMost(Scalars.getNoopOrSignExtend(Count, B->getType()), B, At))
      return true;
  if (const SCEV *Count = withoutFloor(B))
    if (Scalars.isKnownPredicateAt(CmpInst::ICMP_SGE, Count,
                                   Scalars.getZero(Count->getType()), At) &&
        (atMost(A, Scalars.getNoopOrZeroExtend(Count, A->getType()), At) ||
         atMost(A, Scalars.getNoopOrSignExtend(Count, A->getType()), At)))
      return true;
  return Scalars.isKnownPredicateAt(CmpInst::ICMP_ULE, A, B, At);
}

bool View::covers(Extent Outer, Extent Inner, const Instruction *At,
                  bool StartsObject) {
  // A question looks at all conditions that lead to its place.
  constexpr size_t StepsForQuestion = 20;
  if (!Outer.Start || !Outer.Length || !Inner.Start || !Inner.Length ||
      !spend(StepsForQuestion +
             size_t(4) * Dominators[At->getParent()]->getLevel()))
    return false;
  const SCEV *Gap = Scalars.getMinusSCEV(Inner.Start, Outer.Start);
  if (Gap->isZero())
    return atMost(Inner.Length, Outer.Length, At);
  auto IsNatural = [&](const SCEV *S) {
    return Scalars.isKnownPredicateAt(CmpInst::ICMP_SGE, S, number(0), At);
  };
  return ((StartsObject && Outer.Start->isZero()) || IsNatural(Gap)) &&
         IsNatural(Inner.Length) &&
         atMost(sum(Gap, Inner.Length), Outer.Length, At);
}

const SCEV *View::translate(const SCEV *S, const CallBase &Call) {
  if (!S || S->getType()->isPointerTy())
    return nullptr;
  if (const auto *Number = dyn_cast<SCEVConstant>(S))
    return Scalars.getConstant(Number->getAPInt());
  if (const auto *Unknown = dyn_cast<SCEVUnknown>(S)) {
    const auto *Parameter = dyn_cast<Argument>(Unknown->getValue());
    return Parameter ? Scalars.getSCEVAtScope(
                           Call.getArgOperand(Parameter->getArgNo()),
                           Loops.getLoopFor(Call.getParent()))
                     : nullptr;
  }
  SmallVector<ScalarOperand> Operands;
  for (const SCEV *Operand : S->operands())
    if (!Operands.emplace_back(translate(Operand, Call)))
      return nullptr;
  switch (S->getSCEVType()) {
  case scTruncate:
    return Scalars.getTruncateExpr(Operands[0], S->getType());
  case scZeroExtend:
    return Scalars.getZeroExtendExpr(Operands[0], S->getType());
  case scSignExtend:
    return Scalars.getSignExtendExpr(Operands[0], S->getType());
  case scAddExpr:
    return Scalars.getAddExpr(Operands);
  case scMulExpr:
    return Scalars.getMulExpr(Operands);
  case scUDivExpr:
    return Scalars.getUDivExpr(Operands[0], Operands[1]);
  case scSMaxExpr:
  case scUMaxExpr:
  case scSMinExpr:
  case scUMinExpr:
    return Scalars.getMinMaxExpr(S->getSCEVType(), Operands);
  default:
    return nullptr;
  }
}
