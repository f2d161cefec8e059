// A loop whose every round writes the next stretch of an object has, on each
// way out, written all that it has passed.

#include "zero/analysis/Collector.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

/// Whether the event has taken place whenever the block ends.
bool Collector::precedes(const Event &E, const BasicBlock *Block) const {
  const BasicBlock *Own = E.At->getParent();
  return E.Edge ? V.Dominators.dominates(BasicBlockEdge(Own, E.Edge), Block)
                : V.Dominators.dominates(Own, Block);
}

void Collector::sumUp(const Loop &L, ArrayRef<Event> Writes) {
  ScalarEvolution &Scalars = V.Scalars;
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (const Event &First : Writes) {
    const auto *Walk = cast<SCEVAddRecExpr>(First.Where.Start);
    const SCEV *Step = Walk->getStepRecurrence(Scalars);
    Bytes Stretch(0, constantOf(Step).value_or(0));
    if (Stretch.empty() || !V.spend(Writes.size() * (Exits.size() + 1)))
      continue;
    auto IsWrittenBy = [&](const BasicBlock *Block) {
      Bytes Missing = Stretch;
      for (const Event &E : Writes)
        if (auto Gap = constantOf(Scalars.getMinusSCEV(E.Where.Start, Walk));
            Gap && precedes(E, Block))
          Missing = Missing -
                    Bytes(*Gap, *Gap + constantOf(E.Where.Length).value_or(0));
      return Missing.empty();
    };
    if (!IsWrittenBy(L.getLoopLatch()))
      continue;
    for (auto [From, To] : Exits) {
      const SCEV *Last = IsWrittenBy(From) ? Step : V.number(0);
      SmallSetVector<const SCEV *, 2> Lengths;
      Lengths.insert(Scalars.getSCEVAtScope(
          Scalars.getAddRecExpr(Last, Step, &L, SCEV::FlagAnyWrap),
          V.Loops.getLoopFor(To)));
      if (const SCEV *Rounds = Scalars.getExitCount(&L, From);
          !isa<SCEVCouldNotCompute>(Rounds))
        Lengths.insert(V.sum(
            Last, Scalars.getMulExpr(Step, Scalars.getTruncateOrZeroExtend(
                                               Rounds, Step->getType()))));
      for (const SCEV *Length : Lengths)
        add({Event::Write,
             From->getTerminator(),
             {Walk->getStart(), Length},
             To})
            .IsSum = true;
    }
  }
}

void Collector::sumUpLoops() {
  // The sums of inner loops are writes of the outer ones.
  for (size_t Next = 0; Next < Found.Events.size();) {
    MapVector<const Loop *, SmallVector<Event, 2>> Writes;
    for (const Event &E : drop_begin(Found.Events, Next))
      if (const auto *Walk = dyn_cast_or_null<SCEVAddRecExpr>(E.Where.Start);
          E.Does == Event::Write && Walk && Walk->isAffine() &&
          Walk->getLoop()->contains(E.At) && Walk->getLoop()->getLoopLatch())
        Writes[Walk->getLoop()].push_back(E);
    Next = Found.Events.size();
    for (const auto &Entry : Writes)
      if (V.spend(Found.Events.size()) &&
          none_of(Found.Events, [&](const Event &E) {
            return E.Does <= Event::Fill && Entry.first->contains(E.At);
          }))
        sumUp(*Entry.first, Entry.second);
  }
}
