#include "pointers/graph/Flows.h"

#include "pointers/graph/Syntax.h"

#include "llvm/ADT/MapVector.h"

using namespace clang;
using namespace hauberk::pointers;

/// Other files see the pointers of a symbol that is not inline.
static bool isShared(const Decl &D) {
  if (const auto *Variable = dyn_cast<VarDecl>(&D))
    return Variable->isFileVarDecl() && Variable->isExternallyVisible() &&
           Variable->getType()->isVoidPointerType();
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return Function && Function->isExternallyVisible() &&
         !(Function->isDefined() && (Function->getDefinition()->isInlined() ||
                                     Function->isTemplateInstantiation()));
}

static Point pointOf(const Holder &H, bool IsFate, bool MayBeShared) {
  const Decl *D = H.Declaration->getCanonicalDecl();
  const auto *Record = dyn_cast<RecordDecl>(D);
  Subject What = Record ? Subject(Record) : Subject(cast<ValueDecl>(D));
  return {{What, 2 * H.Parameter + (IsFate ? 2 : 1)},
          !MayBeShared || !isShared(*D),
          isa<FieldDecl>(D)};
}

/// A `void **` parameter stands for what the function stores through it.
Point Holder::origin() const {
  bool IsResult = !Parameter;
  if (const auto *Function = dyn_cast<FunctionDecl>(Declaration);
      Function && Parameter && Parameter <= Function->getNumParams())
    IsResult = isUntypedSlots(Function->getParamDecl(Parameter - 1)->getType());
  return pointOf(*this, /*IsFate=*/false, /*MayBeShared=*/IsResult);
}

/// Only a function that is told a size can move memory.
Point Holder::fate() const {
  const auto *Function = dyn_cast<FunctionDecl>(Declaration);
  bool HasSize =
      Function && takes(*Function->getMostRecentDecl(), &Type::isIntegerType);
  return pointOf(*this, /*IsFate=*/true, /*MayBeShared=*/Parameter && HasSize);
}

void Flows::add(const Source &Start, const Point &To) {
  Steps.push_back({Start, To});
}

/// A point, and whether only bytes get there.
using Visit = std::pair<Vertex::Key, int>;

SmallVector<Vertex, 1> Flows::targetsOf(const Step &First,
                                        const StepsByPoint &OutOf) {
  SmallVector<Vertex, 1> Targets;
  llvm::DenseSet<Visit> Visited;
  SmallVector<std::pair<const Step *, bool>> Ahead{{&First, false}};
  while (!Ahead.empty()) {
    auto [S, WasBytes] = Ahead.pop_back_val();
    bool IsBytes = WasBytes || S->Start.IsBytes;
    if ((IsBytes && S->To.IsField) ||
        !Visited.insert({S->To.At.key(), IsBytes}).second)
      continue;
    if (!S->To.IsInternal)
      Targets.push_back(S->To.At);
    else if (auto Next = OutOf.find(S->To.At.key()); Next != OutOf.end())
      for (const Step *Later : Next->second)
        Ahead.push_back({Later, IsBytes});
  }
  return Targets;
}

static bool isHolder(const Vertex &V) { return V.What && V.Detail; }

/// A holder's second node, which tells whether unhardened code may give it a
/// pointer. That alone opens nothing that hardened code makes.
static Vertex giverOf(const Vertex &Holder) {
  return {Holder.What, ~Holder.Detail};
}

static void give(Draft &Graph, ArrayRef<Vertex> Sources, row_kind Kind,
                 ArrayRef<Vertex> Targets) {
  SmallVector<Vertex> Types, Givers;
  for (const Vertex &Target : Targets)
    if (isHolder(Target))
      Givers.push_back(giverOf(Target));
    else
      Types.push_back(Target);
  if (Kind == ROW_RECEIVES) {
    for (const Vertex &Target : llvm::concat<Vertex>(Types, Givers))
      Graph.add(Kind, Target);
    return;
  }
  Graph.addAll(Sources, ROW_REACHES, ROW_REACHES, Givers);
  Graph.addAll(Sources, ROW_GIVES, ROW_GIVES, Types);
}

void Flows::addTo(Draft &Graph) const {
  // Only the steps that lead to a node matter, so they are found from there.
  StepsByPoint Into, OutOf;
  SmallVector<const Step *> Work, Starts;
  for (const Step &S : Steps)
    if (S.To.IsInternal)
      Into[S.To.At.key()].push_back(&S);
    else
      Work.push_back(&S);
  while (!Work.empty()) {
    const Step *S = Work.pop_back_val();
    const Point &From = S->Start.From;
    if (!From.IsInternal) {
      Starts.push_back(S);
      continue;
    }
    auto [Entry, IsNew] = OutOf.try_emplace(From.At.key());
    Entry->second.push_back(S);
    if (IsNew)
      append_range(Work, Into.lookup(From.At.key()));
  }

  // The sources that enter at one point share its targets.
  llvm::MapVector<std::pair<Visit, int>, SmallVector<const Step *, 1>> Entries;
  for (const Step *First : Starts)
    Entries[{{First->To.At.key(), First->Start.IsBytes}, First->Start.Kind}]
        .push_back(First);
  for (const auto &[Key, Entering] : Entries) {
    SmallVector<Vertex, 1> Targets = targetsOf(*Entering.front(), OutOf);
    row_kind Kind = Entering.front()->Start.Kind;
    SmallVector<Vertex> Sources, Givers;
    for (const Step *First : Entering) {
      Sources.push_back(First->Start.From.At);
      if (Kind == ROW_MOVES && isHolder(Sources.back()))
        Givers.push_back(giverOf(Sources.back()));
    }
    if (Kind == ROW_GIVES || Kind == ROW_RECEIVES) {
      give(Graph, Sources, Kind, Targets);
    } else {
      Graph.addAll(Sources, Kind, ROW_MOVES, Targets);
      give(Graph, Givers, ROW_GIVES, Targets);
    }
  }
}
