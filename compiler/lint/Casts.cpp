// Casts that take a code pointer's type away, or give it another.

#include "abi/glibc/names.h"
#include "library/Declarations.h"
#include "lint/Checks.h"

#include "pointers/graph/Syntax.h"

using namespace clang;
using namespace hauberk::lint;

StringRef hauberk::lint::libraryCallee(const Expr &E) {
  const auto *Call = dyn_cast<CallExpr>(&E);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->getIdentifier() ||
      !(Callee->getBuiltinID() || Callee->isExternC() ||
        hauberk::library::isFortifiedOverload(*Callee)))
    return "";
  StringRef Name = Callee->getName();
  Name.consume_front("__builtin_");
  if (Name.consume_back(FORTIFIED_SUFFIX))
    Name.consume_front("__");
  return Name;
}

static bool isCode(QualType T) {
  return T->isFunctionType() || T->isFunctionPointerType() ||
         T->isMemberFunctionPointerType();
}

/// Null, or a number such as SIG_IGN.
static bool isSentinel(const Expr &Data, const ASTContext &Context) {
  const Expr *Inner = Data.IgnoreParenCasts();
  if (const auto *Choice = dyn_cast<ConditionalOperator>(Inner))
    return isSentinel(*Choice->getTrueExpr(), Context) &&
           isSentinel(*Choice->getFalseExpr(), Context);
  return Inner->getType()->isNullPtrType() || isa<GNUNullExpr>(Inner) ||
         Inner->isIntegerConstantExpr(Context);
}

void Checks::fromData(const Expr &Where, const Expr &Data, QualType To) {
  auto IsLookUp = [](const Expr &E) {
    return llvm::is_contained({"dlsym", "dlvsym"}, libraryCallee(E));
  };
  if (!isSentinel(Data, Context) && !Flow.find(Data, IsLookUp))
    Findings.push_back({"data-to-function", Where.getExprLoc(),
                        quoted(Data.getType()) +
                            " becomes the function pointer " + quoted(To)});
}

void Checks::functionCast(const CastExpr &Cast, QualType From) {
  QualType To = Cast.getType();
  unsigned Old = Layout.Label.ofFunction(From);
  unsigned New = Layout.Label.ofFunction(To);
  if (Old != New && !Layout.Label.isGeneric(Old) &&
      !Layout.Label.isGeneric(New))
    Findings.push_back(
        {"function-cast", Cast.getExprLoc(),
         quoted(From) + " is cast to the different type " + quoted(To)});
}

void Checks::slotCast(const CastExpr &Cast, QualType From) {
  QualType To = Cast.getType()->getPointeeType();
  if (Layout.Label.ofFunction(From) != Layout.Label.ofFunction(To))
    Findings.push_back(
        {"slot-cast", Cast.getExprLoc(),
         "a stored " + quoted(From) + " is accessed as " + quoted(To)});
}

void Checks::cast(const CastExpr &Cast) {
  const Expr &Operand = *Cast.IgnoreParenCasts();
  QualType To = Cast.getType(), From = Operand.getType();
  if (!Cast.isPRValue() || From->isPlaceholderType())
    return;
  auto IsData = [&](QualType T) {
    return T->isObjectPointerType() || T->isVoidPointerType() ||
           (T->isIntegerType() &&
            Context.getTypeSize(T) >= Context.getTypeSize(Context.VoidPtrTy));
  };
  if (isCode(From) && isCode(To))
    functionCast(Cast, From);
  else if (isCode(From) && IsData(To))
    Findings.push_back(
        {"function-to-data", Cast.getExprLoc(),
         "the function pointer " +
             quoted(From->isFunctionType() ? Context.getPointerType(From)
                                           : From) +
             " becomes " + quoted(To)});
  else if (To->isFunctionPointerType() && (IsData(From) || From->isArrayType()))
    fromData(Cast, Operand, To);
  else if (To->isPointerType() &&
           To->getPointeeType()->isFunctionPointerType() &&
           From->getPointeeOrArrayElementType()->isFunctionPointerType())
    slotCast(Cast, QualType(From->getPointeeOrArrayElementType(), 0));
}

void Checks::punnedStore(const BinaryOperator &Assign) {
  const Expr *Target = Assign.getLHS()->IgnoreParens();
  const Expr *Address = hauberk::pointers::operandOf(Target, UO_Deref);
  if (!Address || Layout.hasCode(Target->getType()))
    return;
  QualType Slot = Address->IgnoreParenCasts()->getType()->getPointeeType();
  if (!Slot.isNull() && Slot->isFunctionPointerType())
    fromData(Assign, *Assign.getRHS(), Slot);
}
