// The rules for functions that the program finds by name.

#include "pointers/graph/Untyped.h"

#include "library/Calls.h"
#include "pointers/graph/Syntax.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

/// The name that a call of dlsym is known to ask for.
static std::optional<StringRef> constantLookup(const Expr &Value) {
  const auto *Call = dyn_cast<CallExpr>(Value.IgnoreParenCasts());
  if (!Call || Call->getNumArgs() < 2 ||
      library::ModelledCall(*Call).origin() != library::Origin::Symbol)
    return std::nullopt;
  const auto *Name =
      dyn_cast<StringLiteral>(Call->getArg(1)->IgnoreParenCasts());
  return Name ? std::optional(Name->getBytes()) : std::nullopt;
}

Vertex Untyped::watch(StringRef Name) {
  Vertex Symbol = Vertex::numbered(hashOfName(Name));
  Graph.add(ROW_WATCHES, Symbol);
  return Symbol;
}

Vertex Untyped::lookupOf(const CallExpr &Call) {
  std::optional<StringRef> Name = constantLookup(Call);
  return Name ? watch(*Name) : Vertex::numbered(NODE_PLUGIN);
}

/// A library may give out its functions by name, as `eglGetProcAddress` does.
void Untyped::lookUp(QualType Pointer, const Expr &Value) {
  forEachBase(Value, [&](const Expr &Base) {
    const Expr *Given = &Base;
    if (const auto *Local = dyn_cast_or_null<VarDecl>(namedBy(Base));
        Local && Local->isLocalVarDecl() && Local->getInit())
      Given = Local->getInit()->IgnoreParenCasts();
    const auto *Call = dyn_cast<CallExpr>(Given);
    if (!Call ||
        library::ModelledCall(*Call).origin() != library::Origin::Unknown ||
        none_of(Call->arguments(), [](const Expr *Argument) {
          return isStorage(Argument->getType()) &&
                 !isWritableStorage(Argument->getType());
        }))
      return;
    Vertex Calls = Types.describe(subjectOf(Pointer->getPointeeType()));
    for (const Expr *Argument : Call->arguments())
      if (const auto *Name =
              dyn_cast<StringLiteral>(Argument->IgnoreParenCasts()))
        Graph.add(watch(Name->getBytes()), ROW_REACHES, Calls);
    const auto *Callee = dyn_cast_or_null<ValueDecl>(Call->getCalleeDecl());
    const auto *Field = dyn_cast_or_null<FieldDecl>(Callee);
    if (isa_and_nonnull<FunctionDecl, FieldDecl>(Callee))
      Graph.add(Field ? subjectOf(*Field->getParent()) : subjectOf(*Callee),
                ROW_REACHES, Calls);
  });
}

void Untyped::callAs(QualType Pointer, const Expr *Value) {
  Vertex Calls = Types.describe(subjectOf(Pointer->getPointeeType()));
  if (Value) {
    flowFrom(*Value, {Calls});
    lookUp(Pointer, *Value);
  }
  if (!Value || !constantLookup(*Value))
    Graph.add(Vertex::numbered(NODE_PLUGIN), ROW_REACHES, Calls);
}

void Untyped::mayHoldSymbol(QualType Pointer) {
  LocalCalls.insert(subjectOf(Pointer->getPointeeType()));
}

/// A symbol may get its type from a union or a `memcpy`, with no cast.
void Untyped::leaveFunction() {
  for (const Vertex &Lookup : Lookups)
    for (Subject Calls : LocalCalls)
      Graph.add(Lookup, ROW_REACHES, Types.describe(Calls));
  Lookups.clear();
  LocalCalls.clear();
}
