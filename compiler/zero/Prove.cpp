// Cuts each fill down to the bytes that the analysis finds unsafe.

#include "common/Options.h"
#include "common/Step.h"
#include "zero/Explain.h"
#include "zero/analysis/Analysis.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

#define DEBUG_TYPE "hauberk-zero"
ALWAYS_ENABLED_STATISTIC(NumFillsDropped, "Fills proved needless");

namespace {

enum class Stage : uint8_t {
  Unoptimised, ///< As the front end left it, at -O0
  Source,      ///< The same, before it is optimised
  Optimised,   ///< After inlining
  Linked,      ///< With the functions of other files
};

struct Verdict {
  CallInst *Fill;
  /// What it fills, and the part of that which it must.
  Bytes Reach, Needed;
  bool NeedsSlack = false, IsInLoop = false;
  std::optional<Explanation> Why = std::nullopt;
};

} // namespace

/// The allocator has been asked for zeroes.
static bool isZeroedAnyway(const Models &Library, const Value &Root) {
  const auto *Cast = dyn_cast<IntToPtrInst>(&Root);
  const auto *Call = dyn_cast<CallBase>(Cast ? Cast->getOperand(0) : &Root);
  if (!Call)
    return false;
  const Model *Known = Library.find(*Call);
  const Effect *Source = Known ? Known->source() : nullptr;
  if (!Source || !Source->Other)
    return Call->getCalledOperand()->getName() == "calloc";
  KnownBits Flags = computeKnownBits(Call->getArgOperand(*Source->Other),
                                     Call->getDataLayout());
  return (Flags.One.getLimitedValue() & Source->OwnFlag) == Source->OwnFlag;
}

static void judge(Analysis &Whole, Function &F, ArrayRef<CallInst *> Fills,
                  Stage When, std::vector<Verdict> &Verdicts) {
  View &V = Whole.view(F);
  MapVector<Value *, DenseMap<const Instruction *, CallInst *>> Objects;
  for (CallInst *Fill : Fills) {
    Instruction *Seen = V.counterpart(Fill);
    Objects[getUnderlyingObject(Seen->getOperand(0))][Seen] = Fill;
  }
  for (auto &[Root, Originals] : Objects) {
    if (isZeroedAnyway(Whole.Library, *Root)) {
      for (CallInst *Fill : make_second_range(Originals))
        if (isBlockFill(Fill))
          Verdicts.push_back({Fill, {}, {}});
      continue;
    }
    // Only the slot of a result gets a fill as a parameter. Later, one may be
    // all that is left of a copy.
    bool IsResult = isa<Argument>(Root) && Whole.IsSource;
    const Accesses *Object = IsResult || Whole.isAllocation(*Root)
                                 ? Whole.accesses(V, *Root)
                                 : nullptr;
    if (!Object)
      continue;
    Summary Found = flow(V, *Object);
    Bytes Unsafe;
    for (const Exposure &E : Found.Exposures)
      Unsafe = Unsafe | E.Unsafe;
    for (const Event &E : Object->Events) {
      CallInst *Fill = E.Does == Event::Fill ? Originals.lookup(E.At) : nullptr;
      if (!Fill)
        continue;
      Verdict &New = Verdicts.emplace_back(
          Verdict{Fill, E.Reach, E.Reach & Unsafe,
                  Found.Escapes && coversSlack(markerOf(Fill)),
                  V.isInCycle(E.At->getParent())});
      // The source's way to the sink is the clearer, but a link knows more.
      const CallInst &Site = *siteOf(*Fill);
      if (wantsExplanations(F.getContext()) &&
          (!New.Needed.empty() || New.NeedsSlack) &&
          (When == Stage::Linked || !Explanation::isOn(Site) ||
           New.Needed.empty()))
        New.Why = explain(Site, *Object, Found.Exposures);
    }
  }
}

/// Whole words are the cheaper to write.
static std::pair<int64_t, int64_t> widened(const Verdict &Cut) {
  constexpr int64_t Word = 8;
  assert((Cut.Needed - Cut.Reach).empty() && "a fill must not grow");
  return {std::max(Cut.Needed.from() & -Word, Cut.Reach.from()),
          std::min((Cut.Needed.to() + Word - 1) & -Word, Cut.Reach.to())};
}

static void shortenBlock(const Verdict &Cut) {
  CallInst &Fill = *Cut.Fill;
  IRBuilder<> B(&Fill);
  if (Cut.Needed.empty()) {
    Fill.setArgOperand(BlockFrom, B.getInt64(Bytes::Far));
    // The program's own memset can then still become a calloc.
    Fill.setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
    return;
  }
  auto [From, To] = widened(Cut);
  if (isa<Constant>(Fill.getArgOperand(BlockFrom)))
    Fill.setArgOperand(BlockFrom, B.getInt64(From));
  if (To < Cut.Reach.to())
    Fill.setArgOperand(BlockTo, B.getInt64(To));
}

static void shortenMemset(const Verdict &Cut) {
  auto &Fill = cast<MemSetInst>(*Cut.Fill);
  if (!isa<Constant>(Fill.getLength()))
    return;
  auto [From, To] = widened(Cut);
  if (From == Cut.Reach.from() && To == Cut.Reach.to())
    return;
  IRBuilder<> B(&Fill);
  int64_t Skipped = From - Cut.Reach.from();
  B.CreateMemSet(B.CreateInBoundsPtrAdd(Fill.getRawDest(), B.getInt64(Skipped)),
                 Fill.getValue(), To - From,
                 commonAlignment(Fill.getDestAlign().valueOrOne(), Skipped));
  Fill.eraseFromParent();
}

static void carryOut(const Verdict &Cut) {
  constexpr int64_t LargeBuffer = 1024;
  CallInst &Site = *siteOf(*Cut.Fill);
  if (Cut.Needed.empty() && !Cut.NeedsSlack) {
    ++NumFillsDropped;
    SmallVector<WeakTrackingVH> Operands(Cut.Fill->args());
    Cut.Fill->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
    return;
  }
  if (Cut.Why)
    Cut.Why->attachTo(Site);
  int64_t Size = Cut.Needed.empty() ? 0 : Cut.Needed.to() - Cut.Needed.from();
  if (options::Lint && Cut.IsInLoop && Size >= LargeBuffer && Size <= INT_MAX)
    reportLoop(Site, Size);
  isBlockFill(Cut.Fill) ? shortenBlock(Cut) : shortenMemset(Cut);
}

template <Stage When> static bool prove(Module &M) {
  SmallPtrSet<const Function *, 16> WithSites;
  for (CallInst *Site : callsOf(M, Marker::Byte))
    WithSites.insert(Site->getFunction());
  if (WithSites.empty())
    return false;

  Models Library(M);
  for (Policy Rule : {Policy::Reads, Policy::Leaks}) {
    MapVector<Function *, SmallVector<CallInst *>> Fills;
    for (Function &F : M)
      if (WithSites.contains(&F))
        for (Instruction &I : instructions(F))
          if (isFill(&I) && policyOf(cast<CallInst>(I)) == Rule)
            Fills[&F].push_back(cast<CallInst>(&I));
    std::vector<Verdict> Verdicts;
    if (!Fills.empty()) {
      Analysis Whole(M, Library, Rule, When <= Stage::Source,
                     When != Stage::Unoptimised);
      for (auto &[F, Own] : Fills)
        if (Whole.hasBudgetFor(*F))
          judge(Whole, *F, Own, When, Verdicts);
    }
    for_each(Verdicts, carryOut);
  }
  return true;
}

static const ModuleStep<prove<Stage::Unoptimised>>
    UnoptimisedStep("hauberk-zero-prove-unoptimised");
static const ModuleStep<prove<Stage::Source>>
    SourceStep("hauberk-zero-prove-source");
static const ModuleStep<prove<Stage::Optimised>>
    OptimisedStep("hauberk-zero-prove-optimised");
static const ModuleStep<prove<Stage::Linked>>
    LinkedStep("hauberk-zero-prove-linked");
