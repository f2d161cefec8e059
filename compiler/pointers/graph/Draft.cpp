#include "pointers/graph/Draft.h"

#include "abi/pointers.h"

#include "clang/AST/DeclTemplate.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

bool pointers::hasOwnSlots(const RecordDecl &Record) {
  if (!Record.isCompleteDefinition())
    return false;
  const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  return (Class && Class->isDynamicClass()) ||
         any_of(Record.fields(), [&](const FieldDecl *Field) {
           QualType T = Field->getType();
           const auto *Part = T->getBaseElementTypeUnsafe()->getAsRecordDecl();
           return Part ? subjectOf(*Part) == subjectOf(Record) &&
                             hasOwnSlots(*Part)
                       : isCodePointer(T);
         });
}

bool pointers::isUntypedSlots(QualType T) {
  return T->isPointerType() && T->getPointeeType()->isVoidPointerType();
}

bool pointers::takesUntypedSlots(const Type &T) {
  const auto *Function = T.getAs<FunctionProtoType>();
  return Function && any_of(Function->param_types(), isUntypedSlots);
}

unsigned Draft::indexOf(const Vertex &V) {
  auto [Entry, IsNew] = Indexes.try_emplace(V.key(), Vertices.size());
  if (IsNew)
    Vertices.push_back(V);
  return Entry->second;
}

void Draft::add(const Vertex &From, row_kind Kind, const Vertex &To) {
  if (From.is(To))
    return;
  Edges.push_back({indexOf(From), indexOf(To), Kind});
  if (From.Detail)
    keep(From);
}

void Draft::add(row_kind Kind, const Vertex &Target) {
  add(Vertex::numbered(0), Kind, Target);
}

static bool isIncomplete(const Vertex &V) {
  const auto *Record = dyn_cast_if_present<const RecordDecl *>(V.What);
  return Record && !Record->isCompleteDefinition();
}

/// Whether a check may depend on it, here or in another file. C++ has too many
/// incomplete types to follow each way to one.
bool Draft::isGoal(const Vertex &V) const {
  if (V.Detail || !V.What)
    return true;
  if (const auto *Record = dyn_cast<const RecordDecl *>(V.What))
    return isIncomplete(V) ? !IsCxx : hasOwnSlots(*Record);
  if (const auto *T = dyn_cast<const Type *>(V.What))
    return !T->isFunctionType() || takesUntypedSlots(*T);
  return false;
}

/// Which vertices lead to a goal.
std::vector<bool> Draft::findUseful() const {
  std::vector<SmallVector<unsigned, 2>> Sources(Vertices.size());
  for (const Edge &E : Edges)
    Sources[E.To].push_back(E.From);
  std::vector<bool> Useful(Vertices.size());
  SmallVector<unsigned> Work;
  for (auto [Index, V] : llvm::enumerate(Vertices))
    if (isGoal(V))
      Work.push_back(Index);
  while (!Work.empty())
    if (unsigned Index = Work.pop_back_val(); !Useful[Index]) {
      Useful[Index] = true;
      append_range(Work, Sources[Index]);
    }
  return Useful;
}

SmallVector<uint32_t, 1> Draft::numbersOf(const Vertex &V) {
  if (!V.What)
    return {V.Detail};
  SmallVector<uint32_t, 1> Own = Node.of(V.What);
  for (uint32_t &Number : Own)
    Number = V.Detail ? (Number ^ V.Detail) * NAME_HASH_PRIME : Number;
  return Own;
}

void Draft::addAll(ArrayRef<Vertex> Sources, row_kind Kind, row_kind Onward,
                   ArrayRef<Vertex> Targets) {
  if (Sources.size() * Targets.size() <=
      2 * (Sources.size() + Targets.size())) {
    for (const Vertex &From : Sources)
      for (const Vertex &To : Targets)
        add(From, Kind, To);
    return;
  }
  // The hubs of two files have one number only if they do the same.
  uint32_t Hash = NAME_HASH_BASIS ^ Onward;
  for (const Vertex &Target : Targets)
    Hash = (Hash ^ numbersOf(Target).front()) * NAME_HASH_PRIME;
  Vertex Hub = Vertex::numbered(Hash);
  for (const Vertex &From : Sources)
    add(From, Kind == ROW_GIVES ? ROW_REACHES : Kind, Hub);
  for (const Vertex &To : Targets)
    add(Hub, Onward, To);
}

ArrayRef<uint32_t> Draft::numbersOf(unsigned Index, TypeGraph &Graph) {
  SmallVector<uint32_t, 1> &Own = Numbers[Index];
  const Vertex &V = Vertices[Index];
  if (!Own.empty())
    return Own;
  Own = numbersOf(V);
  const auto *Record = dyn_cast_if_present<const RecordDecl *>(V.What);
  if (Record && !V.Detail && !isIncomplete(V) &&
      !isa<ClassTemplateSpecializationDecl>(Record))
    Graph.Headers[Own.front()] = Node.ofHeader(*Record);
  return Own;
}

TypeGraph Draft::finish() {
  TypeGraph Graph;
  std::vector<bool> Useful = findUseful();
  Numbers.resize(Vertices.size());
  for (const Edge &E : Edges) {
    Subject Source = Vertices[E.From].What;
    if (Useful[E.To] || (isIncomplete(Vertices[E.To]) && Source &&
                         (Useful[E.From] || isa<const ValueDecl *>(Source))))
      for (uint32_t From : numbersOf(E.From, Graph))
        for (uint32_t To : numbersOf(E.To, Graph))
          Graph.Edges.insert({From, E.Kind, To});
  }
  for (unsigned Index : Roots)
    if (Useful[Index])
      for (uint32_t Number : numbersOf(Index, Graph))
        Graph.Roots.insert(Number);
  for (const ValueDecl *Symbol : Defined)
    if (uint32_t Header = Node.ofHeader(*Symbol->getCanonicalDecl()))
      for (uint32_t Number : Node.of(subjectOf(*Symbol)))
        Graph.Headers[Number] = Header;
  for (Subject S : Node.checked())
    Graph.Names[Node.of(S).front()] = Node.describe(S);
  return Graph;
}
