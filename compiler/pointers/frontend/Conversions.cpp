// The rewriter's rules for loads and casts.

#include "pointers/frontend/Rewriter.h"

using namespace clang;
using namespace hauberk::pointers;

/// Whether this reads a local union that only serves to change a value's type.
bool Rewriter::isPunned(const Expr &LValue) const {
  const auto *Member = dyn_cast<MemberExpr>(LValue.IgnoreParens());
  if (!Member || !Member->getBase()->getType()->isUnionType())
    return false;
  const auto *Base = dyn_cast<DeclRefExpr>(Member->getBase()->IgnoreParens());
  const auto *Variable = Base ? dyn_cast<VarDecl>(Base->getDecl()) : nullptr;
  if (!Variable || !Variable->hasLocalStorage() || isa<ParmVarDecl>(Variable) ||
      !Variable->getType()->isUnionType() || AddressTaken.contains(Variable))
    return false;
  const Expr *Init = Variable->getInit();
  const auto *Construct = dyn_cast_or_null<CXXConstructExpr>(Init);
  return !Init || isa<InitListExpr>(Init) ||
         (Construct && !Construct->getNumArgs());
}

Expr *Rewriter::load(CastExpr &Cast, bool Inspected) {
  Expr *LValue = Cast.getSubExpr();
  QualType T = LValue->getType();
  if (Inspected || !Layout.has(T)) {
    visitChildren(Cast);
    return &Cast;
  }
  Place From = Layout.Where.ofLValue(*LValue);
  From.Foreign |= isPunned(*LValue);

  visitChildren(Cast);
  LValue = Cast.getSubExpr();

  if (T->isFunctionPointerType())
    return Edit.markPointer(marker(Op::Loaded, T, From), &Cast);
  replaceChild(Cast, LValue,
               Edit.markLValue(
                   marker(T->isAtomicType() ? Op::Atomic : Op::Source, T, From),
                   LValue));
  return &Cast;
}

Expr *Rewriter::conversion(CastExpr &Cast, bool Inspected) {
  CastKind Kind = Cast.getCastKind();
  if (Kind == CK_LValueToRValue)
    return load(Cast, Inspected);
  QualType To = Cast.getType(), From = Cast.getSubExpr()->getType();
  bool IsTest = Kind == CK_PointerToBoolean || Kind == CK_ToVoid ||
                Kind == CK_MemberPointerToBoolean;
  bool ToFunction = To->isFunctionPointerType() && Cast.isPRValue();
  const FunctionDecl *Named = ToFunction ? namedFunction(Cast) : nullptr;
  bool IsSentinel = ToFunction && Kind == CK_IntegralToPointer &&
                    Cast.getSubExpr()->isIntegerConstantExpr(Context);
  // A detour through `void *` on the way is no reason to give a function away.
  visitChildren(Cast, Inspected || IsTest || Named);
  if (isa<ExplicitCastExpr>(Cast))
    bounds(To);
  Expr *Operand = Cast.getSubExpr();

  if (Kind == CK_Dynamic ||
      (!Cast.path_empty() && (*Cast.path_begin())->isVirtual() &&
       !To->isMemberPointerType()))
    replaceChild(Cast, Operand, object(Operand));
  if (Inspected || IsTest)
    return &Cast;

  switch (Kind) {
  case CK_FunctionToPointerDecay:
  case CK_AtomicToNonAtomic:
    return produced(&Cast);
  case CK_BaseToDerivedMemberPointer:
  case CK_DerivedToBaseMemberPointer:
  case CK_ReinterpretMemberPointer:
    replaceChild(Cast, Operand, leaving(Operand));
    return produced(&Cast);
  case CK_LValueToRValueBitCast:
    if (To->isFunctionPointerType() && From->isFunctionPointerType())
      return Edit.markPointer(marker(Op::Loaded, To), &Cast);
    if (To->isFunctionPointerType())
      break;
    if (QualType Typed = Layout.has(To) ? To : From; Layout.has(Typed))
      replaceChild(Cast, Operand,
                   Edit.markLValue(marker(Op::Source, Typed), Operand));
    return &Cast;
  case CK_BitCast:
  case CK_IntegralToPointer:
  case CK_PointerToIntegral:
    break;
  default:
    return Named ? produced(&Cast) : &Cast;
  }

  bool FromFunction = From->isFunctionPointerType() && Operand->isPRValue();
  if (!ToFunction) {
    if (FromFunction)
      replaceChild(Cast, Operand,
                   Edit.markPointer(marker(Op::ToData, From), Operand));
    return &Cast;
  }
  if (!FromFunction && !Named && !IsSentinel)
    return Edit.markPointer(marker(Op::FromData, To), &Cast);

  unsigned Label = Layout.Label.ofFunction(To);
  if (!Layout.Strict || IsSentinel || Layout.Label.isGeneric(Label) ||
      Label == Layout.Label.ofFunction(Named ? Named->getType() : From))
    return produced(&Cast);
  Expr *Inner = &Cast;
  if (Named) {
    Marker Own = marker(Op::Value, Context.getPointerType(Named->getType()));
    Own.Slots[0].OwnLabel = Own.Slots[0].label();
    Inner = Edit.markPointer(Own, Inner);
  }
  return Edit.markPointer(marker(Op::Recast, To), Inner);
}
