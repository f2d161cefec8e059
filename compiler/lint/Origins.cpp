#include "lint/Origins.h"

#include "pointers/graph/Syntax.h"

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <deque>

using namespace clang;
using namespace hauberk;
using namespace hauberk::lint;

bool Origins::isUntyped(QualType T) {
  return T->isPointerType() && (T->getPointeeType()->isVoidType() ||
                                T->getPointeeType()->isScalarType());
}

const ValueDecl *Origins::holderOf(const Expr &E) {
  const ValueDecl *Holder = pointers::namedBy(*E.IgnoreParens());
  return isa_and_nonnull<VarDecl, FieldDecl>(Holder) ? Holder : nullptr;
}

void Origins::add(const ValueDecl *Holder, const Expr *Value) {
  if (Holder && Value && !Value->getType().isNull() &&
      isUntyped(Value->getType()))
    Values[Holder->getCanonicalDecl()].push_back(Value);
}

void Origins::addArguments(const FunctionDecl *Callee,
                           ArrayRef<const Expr *> Arguments) {
  if (const FunctionDecl *Body = Callee ? Callee->getDefinition() : nullptr)
    for (auto [Parameter, Argument] : zip(Body->parameters(), Arguments))
      add(Parameter, Argument);
}

/// `header + 1` and `&header[1]` are the ways to reach what follows a header.
bool Origins::isPayload(const Expr &Pointer) const {
  const Expr *Base = nullptr, *Index = nullptr;
  if (const auto *Sum = dyn_cast<BinaryOperator>(&Pointer);
      Sum && Sum->getOpcode() == BO_Add) {
    Base = Sum->getLHS(), Index = Sum->getRHS();
  } else if (const auto *Address = dyn_cast<UnaryOperator>(&Pointer)) {
    if (const auto *Element =
            dyn_cast<ArraySubscriptExpr>(Address->getSubExpr()->IgnoreParens()))
      Base = Element->getBase(), Index = Element->getIdx();
  }
  if (!Base || !Base->IgnoreParenImpCasts()->getType()->isPointerType() ||
      !Base->getType()->getPointeeType()->isRecordType())
    return false;
  std::optional<llvm::APSInt> Constant = Index->getIntegerConstantExpr(Context);
  return Constant && Constant->isStrictlyPositive();
}

/// So is `(char *)header + sizeof *header + n`.
bool Origins::leavesTheObject(const Expr &Pointer, const Expr &Offset) const {
  const Expr *Term = Offset.IgnoreParenCasts();
  if (const auto *Sum = dyn_cast<BinaryOperator>(Term);
      Sum && Sum->getOpcode() == BO_Add)
    return leavesTheObject(Pointer, *Sum->getLHS()) ||
           leavesTheObject(Pointer, *Sum->getRHS());
  std::optional<llvm::APSInt> Constant = Term->getIntegerConstantExpr(Context);
  return Constant && !Constant->isZero() &&
         isa<CastExpr>(Pointer.IgnoreParens()) &&
         !Context.hasSameUnqualifiedType(Pointer.getType(),
                                         Pointer.IgnoreParenCasts()->getType());
}

/// The parts of `E` that point into the same object as it does.
Origins::Expressions Origins::operandsOf(const Expr &E) const {
  if (const auto *Cast = dyn_cast<CastExpr>(&E))
    return {Cast->getSubExpr()};
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(&E))
    return {Choice->getTrueExpr(), Choice->getFalseExpr()};
  if (const auto *Unary = dyn_cast<UnaryOperator>(&E)) {
    const Expr *Operand = Unary->getSubExpr()->IgnoreParens();
    if (Unary->isIncrementDecrementOp())
      return {Operand};
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Operand);
        Element && Unary->getOpcode() == UO_AddrOf)
      return {Element->getBase()};
  }
  const auto *Binary = dyn_cast<BinaryOperator>(&E);
  if (!Binary || !E.getType()->isPointerType())
    return {};
  const Expr *Left = Binary->getLHS(), *Right = Binary->getRHS();
  if (Binary->isCommaOp() || Binary->getOpcode() == BO_Assign)
    return {Right};
  if (!Left->getType()->isPointerType())
    std::swap(Left, Right);
  if (leavesTheObject(*Left, *Right))
    return {};
  return {Left};
}

const Expr *Origins::find(const Expr &Value, Test Passes) const {
  const Expr *Found = nullptr;
  walk(Value, [&](const Expr &E, bool) {
    Found = Passes(E) ? &E : nullptr;
    return Found ? Next::Stop : Next::Deeper;
  });
  return Found;
}

void Origins::walk(const Expr &Value,
                   llvm::function_ref<Next(const Expr &, bool)> Visit) const {
  // From a function's result, its parameters are not followed: they would mix
  // up all its callers.
  using Step = std::pair<const Expr *, bool /*InCallee*/>;
  std::deque<Step> Pending{{&Value, false}};
  llvm::SmallPtrSet<const Decl *, 8> Seen;
  while (!Pending.empty()) {
    auto [E, InCallee] = Pending.front();
    Pending.pop_front();
    E = E->IgnoreParens();
    if (E->isInstantiationDependent() || isPayload(*E))
      continue;
    Next Then = Visit(*E, InCallee);
    if (Then == Next::Stop)
      return;
    if (Then == Next::Others)
      continue;
    for (const Expr *Operand : operandsOf(*E))
      Pending.emplace_back(Operand, InCallee);

    const Decl *Holder = holderOf(*E);
    if (const auto *Call = dyn_cast<CallExpr>(E)) {
      Holder = Call->getDirectCallee();
      InCallee = true;
    }
    if (!Holder || (InCallee && isa<ParmVarDecl>(Holder)) ||
        !Seen.insert(Holder).second)
      continue;
    for (const Expr *Given : Values.lookup(Holder->getCanonicalDecl()))
      Pending.emplace_back(Given, InCallee);
  }
}
