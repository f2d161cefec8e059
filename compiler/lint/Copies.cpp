// Objects with code pointers that a library function moves.

#include "lint/Checks.h"

#include "library/Calls.h"

using namespace clang;
using namespace hauberk::lint;
using namespace hauberk::pointers;

QualType hauberk::lint::pointeeOf(const Expr &Pointer) {
  QualType T = Pointer.getType();
  if (T->isArrayType())
    return T->getAsArrayTypeUnsafe()->getElementType();
  return T->isPointerType() ? T->getPointeeType() : QualType();
}

bool hauberk::lint::needsTag(const Slot &S) {
  return !S.Relaxed && !(S.Site & SITE_FOREIGN);
}

bool Checks::pointsToCodePointers(const Expr &Pointer) {
  QualType T = pointeeOf(Pointer);
  return !T.isNull() && Layout.has(T);
}

Slots Checks::slotsBehind(const Expr &Pointer) {
  return Layout.of(Context.getBaseElementType(pointeeOf(Pointer)),
                   Layout.Where.ofLValue(Pointer));
}

/// Where `Pointer` last had a type with code pointers that need their tags.
const Expr *Checks::typedOrigin(const Expr &Pointer) {
  const Expr *Origin = Flow.find(Pointer, [&](const Expr &E) {
    return pointsToCodePointers(E) && !isa<ImplicitCastExpr>(E);
  });
  if (!Origin)
    return nullptr;
  Slots Found = slotsBehind(*Origin);
  bool NeedsTags = false;
  forEachLeaf(Found, [&](const Slot &S) { NeedsTags |= needsTag(S); });
  return NeedsTags ? Origin : nullptr;
}

void Checks::copyCall(const CallExpr &Call) {
  std::optional<hauberk::library::Move> Moved = hauberk::library::moveOf(Call);
  if (!Moved)
    return;
  std::string Name = libraryCallee(Call).str();
  if (Name.empty())
    Name = Call.getDirectCallee()->getQualifiedNameAsString();
  SmallVector<const Expr *, 2> Operands{Call.getArg(Moved->From)};
  if (Moved->To && Moved->To != Moved->From)
    Operands.push_back(Call.getArg(*Moved->To));
  // The macros of hauberk.h say that the move is meant.
  if (any_of(Operands, [](const Expr *Operand) {
        const Expr *Inner = Operand->IgnoreParenCasts();
        return libraryCallee(*Inner) == "__hauberk_moved" ||
               isa<StringLiteral>(Inner);
      }))
    return;
  if (Moved->Bytes.value_or(WordSize) < WordSize)
    return;
  if (Operands.size() == 2) {
    // `memcpy(&function, &data, sizeof data)` is a cast.
    QualType To = pointeeOf(*Operands[1]->IgnoreParenCasts());
    const auto *From = dyn_cast<UnaryOperator>(Operands[0]->IgnoreParenCasts());
    if (!To.isNull() && To->isFunctionPointerType() && From &&
        From->getOpcode() == UO_AddrOf &&
        From->getSubExpr()->getType()->isVoidPointerType())
      return fromData(Call, *From->getSubExpr(), To);
  }

  // One operand that shows its type is enough for the compiler.
  bool ShowsType = any_of(Operands, [&](const Expr *Operand) {
    return pointsToCodePointers(*Operand->IgnoreParenCasts());
  });
  for (const Expr *Operand : Operands) {
    const Expr *Origin = typedOrigin(*Operand);
    if (!Origin)
      continue;
    Findings.push_back(
        {ShowsType ? "untyped-copy" : "hidden-copy", Call.getExprLoc(),
         Name + " moves the code pointers of " + quoted(pointeeOf(*Origin)) +
             (ShowsType ? " as bytes" : " through an untyped pointer")});
    return;
  }
}
