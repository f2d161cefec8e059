// Objects with code pointers that are copied as bytes or words.

#include "lint/Checks.h"

#include "library/Calls.h"

using namespace clang;
using namespace hauberk::lint;
using namespace hauberk::pointers;

/// What a pointer or array holds; otherwise null.
static QualType pointeeOf(const Expr &Pointer) {
  QualType T = Pointer.getType();
  if (T->isArrayType())
    return T->getAsArrayTypeUnsafe()->getElementType();
  return T->isPointerType() ? T->getPointeeType() : QualType();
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
  forEachLeaf(Found, [&](const Slot &S) {
    NeedsTags |= !S.Relaxed && !(S.Site & SITE_FOREIGN);
  });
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

/// The `p` of `*p` or `p[i]`.
static const Expr *pointerBehind(const Expr &Access) {
  const Expr *E = Access.IgnoreParenCasts();
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    return Element->getBase();
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  return Unary && Unary->getOpcode() == UO_Deref ? Unary->getSubExpr()
                                                 : nullptr;
}

bool Checks::copyStep(const BinaryOperator &Assign) {
  const Expr *Value = Assign.getRHS()->IgnoreParenCasts();
  if (const auto *Temporary =
          dyn_cast_or_null<VarDecl>(Origins::holderOf(*Value));
      Temporary && Temporary->isLocalVarDecl() && Temporary->getInit())
    Value = Temporary->getInit();
  const Expr *To = pointerBehind(*Assign.getLHS());
  const Expr *From = pointerBehind(*Value);
  QualType Unit = Assign.getLHS()->getType();
  if (!To || !From || Layout.has(Unit) ||
      !(Unit->isScalarType() || Unit->isVectorType()))
    return false;
  const Expr *Origin = typedOrigin(*From);
  if (!Origin)
    Origin = typedOrigin(*To);
  if (!Origin)
    return false;

  Finding Found{"copy-loop", Assign.getExprLoc(),
                "this loop copies the code pointers of " +
                    quoted(pointeeOf(*Origin)) + " as " + quoted(Unit) +
                    ", which leaves their tags behind"};
  for (const Slot &S : slotsBehind(*Origin))
    if (!S.Relaxed && !S.Text.Allowance.empty() &&
        !llvm::is_contained(Found.Entries, S.Text.Allowance))
      Found.Entries.push_back(S.Text.Allowance);
  Findings.push_back(std::move(Found));
  return true;
}
