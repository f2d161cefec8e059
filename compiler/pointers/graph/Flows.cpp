#include "pointers/graph/Flows.h"

using namespace clang;
using namespace hauberk::pointers;

/// Other files see the `void *` of a symbol that is not inline.
static bool isShared(const Decl &D, unsigned Parameter) {
  if (const auto *Variable = dyn_cast<VarDecl>(&D))
    return Variable->isFileVarDecl() && Variable->isExternallyVisible() &&
           Variable->getType()->isVoidPointerType();
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  if (!Function || !Function->isExternallyVisible() ||
      (Function->isDefined() && (Function->getDefinition()->isInlined() ||
                                 Function->isTemplateInstantiation())))
    return false;
  Function = Function->getMostRecentDecl();
  if (!Parameter)
    return Function->getReturnType()->isVoidPointerType();
  return Parameter <= Function->getNumParams() &&
         Function->getParamDecl(Parameter - 1)->getType()->isVoidPointerType();
}

static Point pointOf(const Holder &H, bool IsFate, bool MayBeShared) {
  const Decl *D = H.Declaration->getCanonicalDecl();
  const auto *Record = dyn_cast<RecordDecl>(D);
  Subject What = Record ? Subject(Record) : Subject(cast<ValueDecl>(D));
  return {{What, 2 * H.Parameter + (IsFate ? 2 : 1)},
          !MayBeShared || !isShared(*D, H.Parameter),
          isa<FieldDecl>(D)};
}

Point Holder::origin() const {
  return pointOf(*this, /*IsFate=*/false, /*MayBeShared=*/!Parameter);
}

/// Only a function that is told a size can move memory.
Point Holder::fate() const {
  const auto *Function = dyn_cast<FunctionDecl>(Declaration);
  bool HasSize = Function && any_of(Function->getMostRecentDecl()->parameters(),
                                    [](const ParmVarDecl *P) {
                                      return P->getType()->isIntegerType();
                                    });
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

  // The sources that enter at one point share its targets, and many of those
  // share a hub.
  constexpr size_t FewTargets = 8;
  llvm::DenseMap<Visit, SmallVector<Vertex, 1>> Known;
  for (const Step *First : Starts) {
    auto [Entry, IsNew] =
        Known.try_emplace({First->To.At.key(), First->Start.IsBytes});
    SmallVector<Vertex, 1> &Targets = Entry->second;
    if (IsNew)
      Targets = targetsOf(*First, OutOf);
    if (!IsNew && Targets.size() > FewTargets)
      Targets = {Graph.hubFor(Targets)};
    for (const Vertex &Target : Targets)
      Graph.add(First->Start.From.At, First->Start.Kind, Target);
  }
}
