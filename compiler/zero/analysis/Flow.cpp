// Carries the pending bytes and the facts from event to event, to a fixed
// point.

#include "zero/analysis/Analysis.h"

#include "llvm/ADT/SetVector.h"

#include <set>

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

namespace {

constexpr size_t MostFacts = 12, MostExposures = 24, MostOutcomes = 16;

struct State {
  Bytes Pending, Untouched;
  SmallVector<Fact, 2> Facts = {};
  bool Escaped = false;
  /// Since the function's entry, something may have written here.
  bool Touched = false;
  /// What can be pending if the phi has chosen this object.
  SmallVector<std::pair<const PHINode *, Bytes>, 0> Choices = {};

  const Bytes *pendingVia(const PHINode *Phi) const {
    for (const auto &[Known, Left] : Choices)
      if (Known == Phi)
        return &Left;
    return nullptr;
  }
  /// Tells whether that changed it.
  bool join(const State &Other) {
    State Old = *this;
    Pending = Pending | Other.Pending;
    Untouched = Untouched | Other.Untouched;
    Escaped |= Other.Escaped;
    Touched |= Other.Touched;
    erase_if(Facts, [&](Fact &F) { return !is_contained(Other.Facts, F); });
    erase_if(Choices, [&](auto &Own) { return !Other.pendingVia(Own.first); });
    for (auto &[Phi, Left] : Choices)
      Left = Left | *Other.pendingVia(Phi);
    return !(Choices == Old.Choices && Pending == Old.Pending &&
             Untouched == Old.Untouched && Escaped == Old.Escaped &&
             Touched == Old.Touched && Facts.size() == Old.Facts.size());
  }
  void learn(const Fact &New) {
    if (is_contained(Facts, New))
      return;
    if (Facts.size() == MostFacts)
      Facts.erase(Facts.begin());
    Facts.push_back(New);
  }
  void settle(const Bytes &Written) {
    Pending = Pending - Written;
    Untouched = Untouched - Written;
  }
};

class Solver {
public:
  Solver(View &V, const Accesses &Object, const Arrival *Copied)
      : V(V), Object(Object), Copied(Copied) {}
  Summary run();

private:
  void findRegion();
  void pass(const BasicBlock *Block);
  void reach(const BasicBlock *Block, const State &S);
  void apply(const Event &E, State &S);
  void fill(const Event &E, const Bytes &Place, State &S);
  void write(const Event &E, State &S);
  void terminate(const Event &E, State &S);
  void read(const Event &E, State &S);
  Bytes pendingIn(Extent Where, const Instruction *At, const State &S);
  void expose(Exposure E);
  void leave(const Event &E, const State &S);

  View &V;
  const Accesses &Object;
  const Arrival *Copied;
  /// Dominates all events.
  const BasicBlock *Top = nullptr;
  /// The blocks that lead to an event without passing the top, and their
  /// events.
  DenseMap<const BasicBlock *, ArrayRef<Event>> Region;
  std::map<unsigned, std::pair<const BasicBlock *, State>> Entries;
  std::set<unsigned> Work;
  bool IsLastPass = false;
  Summary Result;
};

} // namespace

Bytes Solver::pendingIn(Extent Where, const Instruction *At, const State &S) {
  Bytes Left = S.Pending & V.hull(Where);
  if (Left.empty() || !Where.Start || !Where.Length)
    return Left;
  Extent Whole = V.overLoops(Where, At);
  Left = Left & V.hull(Whole);
  if (Left.empty())
    return Left;
  SmallSetVector<std::pair<const SCEV *, const SCEV *>, 4> Forms;
  for (Extent Form : {Where, Whole}) {
    Forms.insert({Form.Start, Form.Length});
    // Skip a written head, such as a header before a tail of any length.
    if (std::optional<int64_t> Start = constantOf(Form.Start))
      Forms.insert({V.number(Left.from()),
                    V.sum(Form.Length, V.number(*Start - Left.from()))});
  }
  SmallVector<Extent> Written;
  for (const Fact &F : S.Facts)
    if (F.Says == Fact::Written)
      Written.push_back(F.Where);
  if (Bytes Ahead = S.Pending & Bytes(0, Bytes::Far);
      !Ahead.empty() && Ahead.from() > 0 &&
      !(constantOf(Where.Start) && constantOf(Where.Length)))
    Written.push_back({V.number(0), V.number(Ahead.from())});
  for (Extent Outer : Written)
    for (auto [Start, Length] : Forms)
      if (V.covers(Outer, {Start, Length}, At, !Object.IsParameter))
        return {};
  return Left;
}

void Solver::expose(Exposure E) {
  if (!IsLastPass || E.Unsafe.empty())
    return;
  std::vector<Exposure> &All = Result.Exposures;
  if (All.size() < MostExposures)
    return All.push_back(std::move(E));
  Exposure &Rest = All.back();
  Rest.Unsafe = Rest.Unsafe | E.Unsafe;
  Rest.Where = {};
  Rest.AsString = false;
}

void Solver::read(const Event &Read, State &S) {
  const Exposure &Seen = *Read.Exposes;
  if (!IsLastPass || (S.Pending & Seen.Unsafe).empty() ||
      (Seen.AsString &&
       is_contained(S.Facts, Fact{Fact::String, {Seen.Where.Start}})))
    return;
  Exposure E = Seen;
  E.Unsafe = E.Unsafe & pendingIn(E.Where, Read.At, S);
  if (const Bytes *Left = S.pendingVia(Read.Via))
    E.Unsafe = E.Unsafe & *Left;
  E.Untouched = E.Untouched & E.Unsafe & S.Untouched;
  E.Where = V.overLoops(E.Where, Read.At);
  E.AsString &= !S.Touched && E.Where == Seen.Where;
  expose(std::move(E));
}

void Solver::fill(const Event &E, const Bytes &Place, State &S) {
  S.Pending = S.Pending | Place;
  // Of a block from realloc, an unknown part is written already.
  if (!isBlockFill(E.At) || isa<Constant>(E.At->getOperand(BlockFrom)))
    S.Untouched = S.Untouched | Place;
  S.Facts.clear();
  S.Choices.clear();
  if (S.Escaped)
    expose({E.At, Sink::Lost, {}, false, Place, {}});
}

void Solver::write(const Event &E, State &S) {
  Extent Where = E.Where;
  auto End = [&](Extent Part) { return V.sum(Part.Start, Part.Length); };
  auto Note = [&](Extent Part) {
    std::optional<int64_t> Start = constantOf(Part.Start);
    if (Start) {
      uint64_t Least = V.Scalars.getUnsignedRangeMin(Part.Length)
                           .getLimitedValue(Bytes::Far);
      S.settle({*Start, End(Part) == Object.Size ? Bytes::Far
                                                 : *Start + int64_t(Least)});
    }
    if (!(Start && constantOf(Part.Length)) && !V.ReturnsTwice)
      S.learn({Fact::Written, Part});
  };
  SmallVector<Fact, 2> Known = S.Facts;
  Note(Where);
  for (const Fact &F : Known) {
    if (F.Says != Fact::Written)
      continue;
    const SCEV *Both = V.sum(F.Where.Length, Where.Length);
    if (End(F.Where) == Where.Start)
      Note({F.Where.Start, Both});
    else if (End(Where) == F.Where.Start)
      Note({Where.Start, Both});
  }
  // A loop runs max(0, n) times, where the size was made from n.
  if (std::optional<int64_t> Start = constantOf(Where.Start);
      Start && E.IsSum && !S.Pending.empty() &&
      V.covers({V.number(0), End(Where)}, {V.number(0), Object.Size}, E.At,
               true))
    S.settle({*Start, Bytes::Far});
}

void Solver::terminate(const Event &E, State &S) {
  if (V.ReturnsTwice)
    return;
  const SCEV *Start = E.Where.Start, *Zero = V.number(0);
  if (std::optional<int64_t> First = constantOf(Start))
    S.settle({*First, *First + 1});
  if (E.Does == Event::String)
    S.learn({Fact::String, {Start}});
  if (!S.Pending.empty() && pendingIn({Zero, Start}, E.At, S).empty() &&
      (!Object.IsParameter ||
       V.Scalars.isKnownPredicateAt(CmpInst::ICMP_SGE, Start, Zero, E.At)))
    S.learn({Fact::String, {Zero}});
}

void Solver::leave(const Event &E, const State &S) {
  constexpr unsigned WordBits = 64;
  Type *Returned = V.function().getReturnType();
  ConstantRange Any = ConstantRange::getFull(
      Returned->isIntegerTy() ? Returned->getIntegerBitWidth() : WordBits);
  Outcome New{E.Result.value_or(Any), Bytes::all() - S.Pending, S.Facts};
  // Where the pointer is null, every byte counts as written.
  New.Written = New.Written & Bytes(1 - Bytes::Far / 2, Bytes::Far / 2);
  erase_if(New.Facts, [](Fact &F) { return F.Says == Fact::Called; });
  if (Result.Outcomes.size() < MostOutcomes)
    return Result.Outcomes.push_back(New);
  Outcome &Rest = Result.Outcomes.back();
  Rest = {Rest.Result.unionWith(New.Result), Rest.Written & New.Written, {}};
}

void Solver::apply(const Event &E, State &S) {
  Fact Called{Fact::Called, {}, E.After};
  if (E.After && !is_contained(S.Facts, Called))
    return;
  if (Copied && E.At == Copied->At && E.Does >= Event::Touch) {
    if (E.Does == Event::Touch)
      fill(E, Copied->Place, S);
    return;
  }
  switch (E.Does) {
  case Event::Reset:
    S = {{}, {}, {}, /*Escaped=*/false, S.Touched, std::move(S.Choices)};
    break;
  case Event::Fill:
    if (!Copied)
      fill(E, E.Reach, S);
    break;
  case Event::Read:
    read(E, S);
    break;
  case Event::Escape:
  case Event::Touch:
    S.Escaped |= E.Does == Event::Escape;
    S.Untouched = S.Escaped ? Bytes() : S.Untouched - E.Reach;
    Result.Touched = Result.Touched | E.Reach;
    if (E.WritesZeroes)
      break;
    S.Touched = Result.MayWrite = true;
    // A string may lose its end, also between a call and the test of its
    // result.
    erase_if(S.Facts, [&](Fact &F) {
      return F.Says != Fact::Written && F.Call != E.At;
    });
    break;
  case Event::Call:
    S.learn({Fact::Called, {}, E.At});
    break;
  case Event::Write:
    // The loop may have written the very bytes that are being followed.
    if (!(Copied && E.IsSum))
      write(E, S);
    break;
  case Event::Terminate:
  case Event::String:
    terminate(E, S);
    break;
  case Event::Choose:
    erase_if(S.Choices, [&](auto &Old) { return Old.first == E.Via; });
    S.Choices.emplace_back(E.Via, S.Pending & E.Reach);
    break;
  case Event::Return:
    if (IsLastPass)
      leave(E, S);
    break;
  }
}

void Solver::reach(const BasicBlock *Block, const State &S) {
  if (IsLastPass)
    return;
  if (!Region.contains(Block)) {
    if (!V.isInCycle(Top))
      return;
    Block = Top;
  }
  auto [Entry, IsNew] = Entries.try_emplace(V.rank(Block), Block, S);
  if (IsNew || Entry->second.second.join(S))
    Work.insert(Entry->first);
}

void Solver::pass(const BasicBlock *Block) {
  State S = Entries[V.rank(Block)].second;
  ArrayRef<Event> Events = Region.lookup(Block);
  for (; !Events.empty() && !Events.front().Edge; Events.consume_front()) {
    V.spend(1 + S.Pending.runs() / 4);
    apply(Events.front(), S);
  }
  for (const BasicBlock *Next : successors(Block)) {
    V.spend(1 + Events.size());
    State OnEdge = S;
    for (const Event &E : Events)
      if (E.Edge == Next)
        apply(E, OnEdge);
    reach(Next, OnEdge);
  }
}

void Solver::findRegion() {
  SmallVector<const BasicBlock *> Todo;
  for (ArrayRef<Event> Rest = Object.Events; !Rest.empty();) {
    const BasicBlock *Block = Rest.front().At->getParent();
    Region[Block] = Rest.take_while(
        [&](const Event &E) { return E.At->getParent() == Block; });
    Rest = Rest.drop_front(Region[Block].size());
    Top = Top ? V.Dominators.findNearestCommonDominator(Top, Block) : Block;
    Todo.push_back(Block);
  }
  Region.try_emplace(Top);
  while (!Todo.empty() && V.spend(1))
    if (const BasicBlock *Block = Todo.pop_back_val(); Block != Top)
      for (const BasicBlock *Before : predecessors(Block))
        if (Region.try_emplace(Before).second)
          Todo.push_back(Before);
}

Summary Solver::run() {
  Result.Escapes = Object.Escapes;
  Result.IsReturned = Object.IsReturned;
  if (!Object.IsOverBudget && !Object.Events.empty()) {
    findRegion();
    Bytes Unwritten = Object.IsParameter ? Bytes::all() : Bytes();
    reach(Top, {Unwritten, Unwritten});
    while (!Work.empty() && V.spend(1))
      pass(Entries[Work.extract(Work.begin()).value()].first);
  }
  if (Object.IsOverBudget || !Work.empty()) {
    const Instruction *Entry = &V.function().front().front();
    return {{{Entry, Sink::Budget, {}, false, Bytes::all(), {}}},
            {},
            /*Escapes=*/true,
            /*IsReturned=*/false,
            /*MayWrite=*/true,
            Bytes::all()};
  }
  IsLastPass = true;
  for (auto &[Rank, Entry] : Entries)
    pass(Entry.first);
  return std::move(Result);
}

Summary zero::flow(View &V, const Accesses &Object, const Arrival *Copied) {
  return Solver(V, Object, Copied).run();
}
