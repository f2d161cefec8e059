#include "pointers/graph/Syntax.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

const Expr *pointers::operandOf(const Expr *E, UnaryOperatorKind Operation) {
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  return Unary && Unary->getOpcode() == Operation ? Unary->getSubExpr()
                                                  : nullptr;
}

QualType pointers::pointeeOf(QualType T) {
  if (const ArrayType *Array = T->getAsArrayTypeUnsafe())
    return Array->getElementType();
  return T->isPointerType() ? T->getPointeeType() : QualType();
}

bool pointers::isStorage(QualType T) {
  QualType Pointee = pointeeOf(T);
  return !Pointee.isNull() &&
         (Pointee->isCharType() || Pointee->isStdByteType() ||
          Pointee->isVoidPointerType());
}

bool pointers::isUntyped(QualType T) {
  return T->isVoidPointerType() || isStorage(T);
}

bool pointers::isWritableStorage(QualType T) {
  return isStorage(T) && !pointeeOf(T).isConstQualified();
}

void pointers::forEachBase(const Expr &Pointer,
                           llvm::function_ref<void(const Expr &)> Visit) {
  const Expr *E = Pointer.IgnoreParenCasts();
  if (const Expr *Object = operandOf(E, UO_AddrOf)) {
    Object = Object->IgnoreParens();
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Object))
      return forEachBase(*Element->getBase(), Visit);
    return Visit(Object->getType()->isArrayType() ? *Object : *E);
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    forEachBase(*Choice->getTrueExpr(), Visit);
    return forEachBase(*Choice->getFalseExpr(), Visit);
  }
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  if (!Binary)
    return Visit(*E);
  if (Binary->isAdditiveOp() || Binary->getOpcode() == BO_And)
    forEachBase(*Binary->getLHS(), Visit);
  else if (Binary->getOpcode() == BO_Assign || Binary->isCommaOp())
    forEachBase(*Binary->getRHS(), Visit);
}

void pointers::forEachMeasured(const Stmt &S,
                               llvm::function_ref<void(QualType)> Visit) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(&S);
      Binary && Binary->getOpcode() == BO_Div)
    return;
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&S)) {
    if (Size->getKind() == UETT_SizeOf)
      Visit(Size->getTypeOfArgument());
  } else if (isa<ParenExpr, CastExpr, BinaryOperator, ConstantExpr>(S)) {
    for (const Stmt *Child : S.children())
      forEachMeasured(*Child, Visit);
  }
}

bool pointers::hasSizeof(const CallExpr &Call) {
  bool Found = false;
  for (const Expr *Argument : Call.arguments())
    forEachMeasured(*Argument, [&](QualType) { Found = true; });
  return Found;
}

bool pointers::isOfHauberk(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && Callee->getIdentifier() &&
         Callee->getName().starts_with("__hauberk_");
}

bool pointers::takes(const FunctionDecl &Function, bool (Type::*Is)() const) {
  return any_of(Function.parameters(), [&](const ParmVarDecl *Parameter) {
    return (Parameter->getType().getTypePtr()->*Is)();
  });
}

bool pointers::isToldSize(const CallExpr &Call, const FunctionDecl &Callee) {
  const ASTContext &Context = Callee.getASTContext();
  return hasSizeof(Call) ||
         (Callee.getReturnType()->isVoidPointerType() &&
          takes(Callee, &Type::isIntegerType)) ||
         any_of(Callee.parameters(), [&](const ParmVarDecl *Parameter) {
           QualType T = Parameter->getType();
           return T->isIntegerType() &&
                  Context.getTypeSize(T) ==
                      Context.getTypeSize(Context.getSizeType());
         });
}

std::optional<Holder> pointers::holderOf(const ValueDecl *Place) {
  if (!isa_and_nonnull<VarDecl, FieldDecl>(Place) ||
      !isUntyped(Place->getType()))
    return std::nullopt;
  const auto *Parameter = dyn_cast<ParmVarDecl>(Place);
  const auto *Function = dyn_cast<FunctionDecl>(Place->getDeclContext());
  if (Parameter && Function)
    return Holder{Function, Parameter->getFunctionScopeIndex() + 1};
  return Holder{Place};
}

const ValueDecl *pointers::namedBy(const Expr &E) {
  if (const auto *Member = dyn_cast<MemberExpr>(&E))
    return Member->getMemberDecl();
  const auto *Reference = dyn_cast<DeclRefExpr>(&E);
  return Reference ? Reference->getDecl() : nullptr;
}

const FunctionDecl *pointers::ownerOfParameter(const Expr &E) {
  const auto *Parameter =
      dyn_cast_or_null<ParmVarDecl>(namedBy(*E.IgnoreParenCasts()));
  return Parameter ? dyn_cast<FunctionDecl>(Parameter->getDeclContext())
                   : nullptr;
}
