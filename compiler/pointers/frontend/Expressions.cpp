// The rewriter's rules for expressions other than calls.

#include "pointers/frontend/Rewriter.h"

#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using namespace hauberk::pointers;

Marker Rewriter::marker(Op Operation, QualType T, const Place &P) {
  Marker Result{Operation, Layout.of(T, P)};
  // These never report.
  if (llvm::is_contained({Op::Trusted, Op::Receives, Op::Adopted}, Operation) ||
      (T->isRecordType() &&
       (Operation == Op::Source || Operation == Op::Arrived)))
    for (Slot &S : Result.Slots)
      S.Text = {};
  return Result;
}

/// Whether the ABI passes such a value as its bytes, which have no tags.
bool Rewriter::travelsAsBytes(QualType T) {
  if (T->isMemberFunctionPointerType())
    return true;
  if (!T->isRecordType() || !Layout.has(T))
    return false;
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  return !Class || Class->canPassInRegisters();
}

void Rewriter::visit(Stmt *&Place, bool Inspected) {
  if (Place)
    Edit.replace(Place, rewritten(*Place, Inspected));
}

void Rewriter::visitChildren(Stmt &S, bool Inspected) {
  for (Stmt *&Child : S.children())
    visit(Child, Inspected);
}

void Rewriter::replaceChild(Stmt &Parent, Stmt *Child, Stmt *New) {
  for (Stmt *&Candidate : Parent.children())
    if (Candidate == Child)
      return Edit.replace(Candidate, New);
}

/// A value that no intruder has had a chance to write.
Expr *Rewriter::produced(Expr *Value) {
  QualType T = Value->getType();
  if (!Value->isPRValue())
    return Value;
  if (T->isFunctionPointerType()) {
    Marker M = marker(Op::Value, T);
    if (const FunctionDecl *Named = namedFunction(*Value))
      M.Slots[0].OwnLabel = Layout.Label.ofFunction(Named->getType());
    return Edit.markPointer(M, Value);
  }
  return travelsAsBytes(T) ? Edit.markRValue(marker(Op::Arrived, T), Value)
                           : Value;
}

Expr *Rewriter::stored(Expr *Value, const Place &Into) {
  QualType T = Value->getType();
  if (!Into.Relaxed || !Value->isPRValue() || !T->isFunctionPointerType() ||
      isa<ImplicitValueInitExpr>(Value))
    return Value;
  return Edit.markPointer(marker(Op::Relaxed, T), Value);
}

Expr *Rewriter::leaving(Expr *Value) {
  if (!Value->isPRValue() || !travelsAsBytes(Value->getType()))
    return Value;
  return Edit.markRValue(marker(Op::Leaves, Value->getType()), Value);
}

Expr *Rewriter::source(Expr *LValue) {
  if (!Layout.has(LValue->getType()))
    return LValue;
  return Edit.markLValue(
      marker(Op::Source, LValue->getType(), Layout.Where.ofLValue(*LValue)),
      LValue);
}

/// `Object` is a pointer or an lvalue.
Expr *Rewriter::object(Expr *Object, bool AnyPart) {
  QualType T = Object->getType();
  const CXXRecordDecl *Class = T->isPointerType() ? T->getPointeeCXXRecordDecl()
                                                  : T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() ||
      (!AnyPart && !Class->isDynamicClass()))
    return Object;
  Marker M{Op::Object, {Layout.ofVtable(*Class)}};
  if (AnyPart)
    M.Slots[0].Site &= ~uint64_t(LABEL_TYPE_MASK);
  if (T->isPointerType())
    return Edit.markPointer(M, Object);
  return Object->isGLValue() ? Edit.markLValue(M, Object) : Object;
}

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

/// Clang emits the value of such a name, which may have no storage.
static bool isFolded(const Expr &LValue) {
  const Expr *E = LValue.IgnoreParenImpCasts();
  if (const auto *Member = dyn_cast<MemberExpr>(E))
    return Member->isNonOdrUse() ||
           (!Member->isArrow() && isFolded(*Member->getBase()));
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    return Element->getBase()
               ->IgnoreParenImpCasts()
               ->getType()
               ->isArrayType() &&
           isFolded(*Element->getBase());
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return isFolded(*Choice->getTrueExpr()) &&
           isFolded(*Choice->getFalseExpr());
  const auto *Reference = dyn_cast<DeclRefExpr>(E);
  return Reference && Reference->isNonOdrUse() &&
         !Reference->getDecl()->getType()->isReferenceType();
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
  bool Folded = isFolded(*LValue);
  visitChildren(Cast);
  LValue = Cast.getSubExpr();
  if (Folded)
    return produced(&Cast);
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
  case CK_BitCast:
  case CK_IntegralToPointer:
  case CK_PointerToIntegral:
  case CK_LValueToRValueBitCast:
    break;
  default:
    return Named ? produced(&Cast) : &Cast;
  }

  bool FromFunction = From->isFunctionPointerType() && Operand->isPRValue();
  if (!ToFunction) {
    if (FromFunction)
      replaceChild(Cast, Operand,
                   Edit.markPointer(marker(Op::ToData, From), Operand));
    return Kind == CK_LValueToRValueBitCast ? produced(&Cast) : &Cast;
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

Expr *Rewriter::assignment(BinaryOperator &Assign) {
  QualType T = Assign.getLHS()->getType();
  bool HasPointers = Layout.has(T);
  Place Into = HasPointers ? Layout.Where.ofLValue(*Assign.getLHS()) : Place();
  bool IsNull = HasPointers && T->isFunctionPointerType() &&
                Assign.getRHS()->IgnoreParenCasts()->isNullPointerConstant(
                    Context, Expr::NPC_NeverValueDependent);
  // `*(void **)&slot = data` is a cast from data.
  QualType Punned;
  if (const auto *Deref =
          dyn_cast<UnaryOperator>(Assign.getLHS()->IgnoreParens());
      Deref && Deref->getOpcode() == UO_Deref && !HasPointers)
    Punned =
        Deref->getSubExpr()->IgnoreParenCasts()->getType()->getPointeeType();

  visitChildren(Assign);
  Expr *Left = Assign.getLHS(), *Right = Assign.getRHS();
  if (!Punned.isNull() && Punned->isFunctionPointerType())
    replaceChild(Assign, Left,
                 Edit.markLValue(marker(Op::Adopted, Punned), Left));
  if (!HasPointers)
    return &Assign;
  if (T->isAtomicType())
    replaceChild(Assign, Left, Edit.markLValue(marker(Op::Atomic, T), Left));
  else if (T->isRecordType()) // the result is a copy of the left side
    replaceChild(Assign, Left, source(Left));
  else
    replaceChild(Assign, Right, IsNull ? produced(Right) : stored(Right, Into));
  return &Assign;
}

void Rewriter::initialisers(InitListExpr &List) {
  visitChildren(List);
  if (Expr *Filler = List.getArrayFiller())
    rewritten(*Filler, /*Inspected=*/false);
  const RecordDecl *Record = List.getType()->getAsRecordDecl();
  if (!Record || !Layout.has(List.getType()) || List.isTransparent())
    return;
  const auto *Class = dyn_cast<CXXRecordDecl>(Record);
  unsigned Index = Class ? Class->getNumBases() : 0;
  for (const FieldDecl *Field : Record->fields()) {
    if (Record->isUnion() ? Field != List.getInitializedFieldInUnion()
                          : Field->isUnnamedBitField())
      continue;
    if (Index < List.getNumInits())
      if (Expr *Part = List.getInit(Index++))
        replaceChild(List, Part, stored(Part, Layout.Where.ofField(*Field)));
  }
}

/// A default argument or member initialiser, which all its uses share.
Expr *Rewriter::defaulted(Expr &Use, Expr *Shared) {
  auto *New = cast<Expr>(rewritten(*Shared, /*Inspected=*/false));
  if (New == Shared)
    return &Use;
  if (auto *Argument = dyn_cast<CXXDefaultArgExpr>(&Use))
    return CXXDefaultArgExpr::Create(Context, Argument->getUsedLocation(),
                                     Argument->getParam(), New,
                                     Argument->getUsedContext());
  auto &Member = cast<CXXDefaultInitExpr>(Use);
  return CXXDefaultInitExpr::Create(Context, Member.getUsedLocation(),
                                    Member.getField(), Member.getUsedContext(),
                                    New);
}

Stmt *Rewriter::rewritten(Stmt &S, bool Inspected) {
  if (isa<IntegerLiteral, StringLiteral, UnaryExprOrTypeTraitExpr,
          CXXNoexceptExpr>(S))
    return &S;
  if (auto *Reference = dyn_cast<DeclRefExpr>(&S)) {
    const auto *Variable = dyn_cast<VarDecl>(Reference->getDecl());
    if (Variable && Variable->getTLSKind() && Layout.has(Variable->getType()))
      return Edit.markLValue({Op::ThreadLocal, {}}, Reference);
    return &S;
  }
  if (auto [Known, IsNew] = Done.try_emplace(&S, &S); !IsNew)
    return Known->second;

  Stmt *Result = &S;
  auto *E = dyn_cast<Expr>(&S);
  if (auto *Cast = dyn_cast<CastExpr>(&S)) {
    Result = conversion(*Cast, Inspected);
  } else if (auto *Call = dyn_cast<CallExpr>(&S)) {
    Expr *New = call(*Call);
    Result = Inspected ? New : produced(New);
  } else if (auto *Binary = dyn_cast<BinaryOperator>(&S)) {
    if (Binary->getOpcode() == BO_Assign)
      assignment(*Binary);
    else
      visitChildren(S, Binary->isComparisonOp() || Binary->isLogicalOp());
    if (Expr *Member = Binary->getRHS();
        Binary->isPtrMemOp() &&
        Member->getType()->isMemberFunctionPointerType()) {
      replaceChild(
          S, Member,
          Edit.markRValue(marker(Op::Used, Member->getType()), Member));
      replaceChild(S, Binary->getLHS(),
                   object(Binary->getLHS(), /*AnyPart=*/true));
    }
  } else if (auto *Unary = dyn_cast<UnaryOperator>(&S)) {
    visitChildren(S, Unary->getOpcode() == UO_LNot);
    if (Unary->getOpcode() == UO_AddrOf && !Inspected)
      Result = produced(E);
  } else if (isa<ParenExpr>(S)) {
    visitChildren(S, Inspected);
  } else if (isa<MemberExpr>(S)) {
    Place From = Layout.has(E->getType()) ? Layout.Where.ofLValue(*E) : Place();
    visitChildren(S);
    // In C, a member of a function's result is no lvalue.
    if (E->isPRValue() && E->getType()->isFunctionPointerType())
      Result = Edit.markPointer(marker(Op::Loaded, E->getType(), From), E);
    else if (E->isPRValue() && travelsAsBytes(E->getType()))
      Result =
          ImplicitCastExpr::Create(Context, E->getType(), CK_LValueToRValue,
                                   source(E), nullptr, VK_PRValue, {});
  } else if (auto *List = dyn_cast<InitListExpr>(&S)) {
    initialisers(*List);
  } else if (auto *Construct = dyn_cast<CXXConstructExpr>(&S)) {
    construction(*Construct);
  } else if (auto *Argument = dyn_cast<CXXDefaultArgExpr>(&S)) {
    Result = defaulted(*E, Argument->getExpr());
  } else if (auto *Member = dyn_cast<CXXDefaultInitExpr>(&S)) {
    Result = defaulted(*E, Member->getExpr());
  } else if (auto *Constant = dyn_cast<ConstantExpr>(&S);
             Constant && Constant->hasAPValueResult()) {
    Result = produced(E);
  } else if (isa<VAArgExpr>(S)) {
    // It lay in memory, and the caller may have given it any type.
    visitChildren(S);
    Result = E->getType()->isFunctionPointerType()
                 ? Edit.markPointer(marker(Op::FromData, E->getType()), E)
                 : produced(E);
  } else if (auto *Operation = dyn_cast<AtomicExpr>(&S)) {
    visitChildren(S);
    Result = produced(atomic(*E, Operation->getPtr()));
  } else if (auto *Delete = dyn_cast<CXXDeleteExpr>(&S)) {
    visitChildren(S);
    const CXXRecordDecl *Class =
        Delete->getDestroyedType()->getAsCXXRecordDecl();
    if (Class && Class->hasDefinition() && Class->getDestructor() &&
        Class->getDestructor()->isVirtual() && !Delete->isArrayForm() &&
        !Class->getDestructor()->getDevirtualizedMethod(Delete->getArgument(),
                                                        false))
      replaceChild(S, Delete->getArgument(), object(Delete->getArgument()));
  } else if (auto *Typeid = dyn_cast<CXXTypeidExpr>(&S)) {
    if (Typeid->isPotentiallyEvaluated()) {
      visitChildren(S);
      // Clang looks for the `*` to know whether to test for null.
      Expr *Operand = Typeid->getExprOperand();
      if (auto *Deref = dyn_cast<UnaryOperator>(Operand->IgnoreParens()))
        replaceChild(*Deref, Deref->getSubExpr(), object(Deref->getSubExpr()));
      else if (!Typeid->hasNullCheck())
        replaceChild(S, Operand, object(Operand));
    }
  } else if (auto *Lambda = dyn_cast<LambdaExpr>(&S)) {
    // Its body is a function of its own.
    for (Stmt *&Child : S.children())
      if (Child != Lambda->getBody())
        visit(Child);
  } else if (auto *Opaque = dyn_cast<OpaqueValueExpr>(&S)) {
    if (Expr *Source = Opaque->getSourceExpr())
      rewritten(*Source, /*Inspected=*/false);
  } else if (auto *Block = dyn_cast<BlockExpr>(&S)) {
    rewritten(*Block->getBody(), /*Inspected=*/false);
  } else if (auto *Region = dyn_cast<CapturedStmt>(&S)) {
    visitChildren(*Region->getCapturedStmt());
  } else if (auto *Directive = dyn_cast<OMPExecutableDirective>(&S)) {
    Result = directive(*Directive);
  } else if (auto *Group = dyn_cast<DeclStmt>(&S)) {
    Result = declarations(*Group);
  } else if (auto *Catch = dyn_cast<CXXCatchStmt>(&S)) {
    handler(*Catch);
  } else if (auto *Return = dyn_cast<ReturnStmt>(&S)) {
    result(*Return);
  } else if (auto *Attributed = dyn_cast<AttributedStmt>(&S);
             Attributed &&
             hasSpecificAttr<MustTailAttr>(Attributed->getAttrs())) {
    call(*cast<CallExpr>(cast<ReturnStmt>(Attributed->getSubStmt())
                             ->getRetValue()
                             ->IgnoreParenImpCasts()));
  } else if (auto *Assembly = dyn_cast<GCCAsmStmt>(&S)) {
    // Its operands may have to be constants.
    visitChildren(S, /*Inspected=*/true);
    for (Expr *Output : Assembly->outputs())
      if (Output->getType()->isFunctionPointerType())
        replaceChild(
            S, Output,
            Edit.markLValue(marker(Op::Adopted, Output->getType()), Output));
  } else {
    visitChildren(S);
  }
  // A parent may meet its child again, now rewritten.
  Done[Result] = Result;
  return Done[&S] = Result;
}
