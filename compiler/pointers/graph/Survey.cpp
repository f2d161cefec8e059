#include "pointers/graph/Survey.h"

#include "common/Frontend.h"
#include "library/Calls.h"
#include "pointers/graph/Syntax.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

static bool isTypeInfo(const CXXRecordDecl &Class) {
  return (Class.isInStdNamespace() && Class.getIdentifier() &&
          Class.getName() == "type_info") ||
         any_of(Class.bases(), [](const CXXBaseSpecifier &Base) {
           return isTypeInfo(*Base.getType()->getAsCXXRecordDecl());
         });
}

void Survey::add(const FunctionDecl &Function) {
  Current = &Function;
  Types.addSymbol(Function);
  // No constructor runs for type information. The runtime tags it at first use.
  if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(&Function);
      Destructor && isTypeInfo(*Destructor->getParent()))
    Graph.add(ROW_MAKES, subjectOf(*Destructor->getParent()));
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function)) {
    Graph.add(ROW_MAKES, subjectOf(*Constructor->getParent()));
    for (const CXXCtorInitializer *Init : Constructor->inits()) {
      if (Init->isAnyMemberInitializer())
        set(*Init->getAnyMember(), *Init->getInit());
      visit(Init->getInit());
    }
  }
  visit(Function.getBody());
  Casts.leaveFunction();
  Current = nullptr;
}

void Survey::add(const VarDecl &Variable) {
  if (Variable.hasGlobalStorage())
    Types.addSymbol(Variable);
  if (const Expr *Init = Variable.getInit()) {
    set(Variable, *Init);
    visit(Init);
  }
}

void Survey::visitChildren(const Stmt &S, Use How) {
  for (const Stmt *Child : S.children())
    visit(Child, How);
}

void Survey::name(const Expr &E, const ValueDecl &What, Use How) {
  const auto *Variable = dyn_cast<VarDecl>(&What);
  if (isa<FunctionDecl>(What) || (Variable && Variable->hasLinkage()))
    Types.addSymbol(What);
  // Another file may reach this record with no idea of what lies behind it.
  const auto *Field = dyn_cast<FieldDecl>(&What);
  if (Field && !isa<ClassTemplateSpecializationDecl>(Field->getParent()))
    if (Subject Record = subjectOf(*Field->getParent());
        Accessed.insert(Record).second)
      Graph.keep(Types.describe(Record));

  if (E.getType()->isFunctionPointerType() &&
      (Field ? Field->getParent()->isUnion()
             : Variable && Variable->isLocalVarDecl()))
    Casts.mayHoldSymbol(E.getType());

  // The slot's address may end up wherever such a pointer does.
  if (How == Use::Load || How == Use::Store || !isCodePointer(E.getType()))
    return;
  Subject Place = Casts.placeOf(E, E.getType()), Bare = subjectOf(E.getType());
  Graph.add(Place, ROW_MOVES, Bare);
  Graph.add(Bare, ROW_IS_HANDED, Place);
  if (!E.getType().isConstQualified())
    Graph.add(ROW_MAKES, Place);
  Graph.keep(Place);
  Graph.keep(Bare);
}

/// A record with code pointers is made where one of those is set.
void Survey::set(const ValueDecl &Place, const Expr &Value) {
  Casts.assign(Place, Value);
  const auto *Field = dyn_cast<FieldDecl>(&Place);
  if (Place.getType()->isArrayType() && isCodePointer(Place.getType()))
    Graph.add(ROW_MAKES, subjectOf(Place.getType()));
  if (!Field)
    return;
  Subject Record = subjectOf(*Field->getParent());
  if (Made.contains(Record))
    return;
  bool Makes = isCodePointer(Field->getType())
                   ? !isa<ImplicitValueInitExpr>(Value) &&
                         !Value.IgnoreParenCasts()->isNullPointerConstant(
                             Context, Expr::NPC_NeverValueDependent)
                   : !hasOwnSlots(*cast<const RecordDecl *>(Record));
  if (Makes && Made.insert(Record).second)
    Graph.add(ROW_MAKES, Record);
}

/// The code pointer that this address is of, before its cast to `void **`.
static const Expr *punnedAddress(const Expr &E) {
  const Expr *Own = E.IgnoreParenCasts();
  QualType To = E.getType()->getPointeeType();
  QualType From = Own->getType()->getPointeeType();
  return !To.isNull() && To->isVoidPointerType() && !From.isNull() &&
                 From->isFunctionPointerType()
             ? Own
             : nullptr;
}

void Survey::binary(const BinaryOperator &Operation, Use How) {
  const Expr *Left = Operation.getLHS()->IgnoreParens();
  const Expr *Right = Operation.getRHS();
  if (Operation.getOpcode() != BO_Assign) {
    auto IsSize = [](const Expr *E) {
      return isa<UnaryExprOrTypeTraitExpr>(E->IgnoreParenCasts());
    };
    bool Measures = How == Use::Measure || Operation.isComparisonOp() ||
                    Operation.getOpcode() == BO_Sub || IsSize(Left) ||
                    IsSize(Right);
    return visitChildren(Operation, Measures ? Use::Measure : Use::Other);
  }
  visit(Left, Use::Store);
  visit(Right);
  // Even a null counts here, unlike in an initialiser, which may just clear a
  // record for a library.
  if (const auto *Member = dyn_cast<MemberExpr>(Left);
      Member && isCodePointer(Member->getType()))
    if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
      Graph.add(ROW_MAKES, subjectOf(*Field->getParent()));
  if (isCodePointer(Left->getType()) && !isa<MemberExpr, DeclRefExpr>(Left))
    Graph.add(ROW_MAKES, subjectOf(Left->getType()));
  while (const auto *Element = dyn_cast<ArraySubscriptExpr>(Left)) {
    if (!isCodePointer(Element->getType()))
      break;
    Left = Element->getBase()->IgnoreParenImpCasts();
  }
  if (const ValueDecl *Place = namedBy(*Left))
    set(*Place, *Right);
  else if (const auto *Deref = dyn_cast<UnaryOperator>(Left)) {
    Casts.storeThrough(*Deref->getSubExpr(), *Right);
    if (const Expr *Slot = punnedAddress(*Deref->getSubExpr()))
      Casts.callAs(Slot->getType()->getPointeeType(), Right);
  }
}

/// A store through the cast, or by the function that gets it, is a cast from
/// data. A load is one to data. Else the program may do either, anywhere.
void Survey::pun(const Expr &Address, Use How) {
  QualType T = Address.getType()->getPointeeType();
  if (How == Use::Argument)
    Casts.callAs(T, nullptr);
  else if (How != Use::Store)
    Casts.expose(How == Use::Load ? nullptr : Casts.placeOf(Address, T), T,
                 /*IsByOffset=*/false);
  const auto *Taken = dyn_cast<UnaryOperator>(&Address);
  visit(Taken ? Taken->getSubExpr() : &Address, Use::Load);
}

void Survey::conversion(const CastExpr &Cast, Use How) {
  const Expr *Operand = Cast.getSubExpr();
  switch (Cast.getCastKind()) {
  case CK_LValueToRValue:
    return visit(Operand, Use::Load);
  case CK_BaseToDerived:
  case CK_Dynamic:
    Casts.receive(Cast.getType());
    break;
  case CK_BitCast:
  case CK_IntegralToPointer:
    if (const Expr *Address = punnedAddress(Cast))
      return pun(*Address, How);
    Casts.convert(Cast);
    break;
  default:
    return visit(Operand, How);
  }
  // A table of functions is walked as an array of `void *`.
  QualType To = Cast.getType()->getPointeeType();
  QualType From = Operand->getType()->getPointeeType();
  const RecordDecl *Table = From.isNull() ? nullptr : From->getAsRecordDecl();
  if (Table && !To.isNull() && To->isVoidPointerType() &&
      Table->isCompleteDefinition() && !Table->field_empty() &&
      isCodePointer(Table->field_begin()->getType()))
    for (const FieldDecl *Field : Table->fields())
      offset(Field, Use::Other);
  visit(Operand,
        How == Use::Measure || How == Use::Argument ? How : Use::Other);
}

void Survey::call(const CallExpr &Call) {
  Casts.call(Call);
  visit(Call.getCallee(), Use::Load);
  bool IsKnown =
      library::ModelledCall(Call).origin() != library::Origin::Unknown;
  for (const Expr *Argument : Call.arguments()) {
    bool IsSize = IsKnown && Argument->getType()->isIntegerType();
    visit(Argument, IsSize ? Use::Measure : Use::Argument);
  }
}

/// `Member` is the one that is set, in a union.
void Survey::initialisers(const Expr &List, ArrayRef<Expr *> Parts,
                          const FieldDecl *Member) {
  visitChildren(List);
  const RecordDecl *Record = List.getType()->getAsRecordDecl();
  if (!Record)
    return;
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    Parts =
        Parts.drop_front(std::min<size_t>(Class->getNumBases(), Parts.size()));
  for (const FieldDecl *Field : Record->fields())
    if (!Parts.empty() &&
        (Record->isUnion() ? Field == Member : !Field->isUnnamedBitField()))
      if (const Expr *Part = Parts.consume_front())
        set(*Field, *Part);
}

void Survey::offset(const FieldDecl *Field, Use How) {
  if (Field && How != Use::Measure && isCodePointer(Field->getType()))
    Casts.expose(subjectOf(*Field->getParent()), Field->getType(),
                 /*IsByOffset=*/true);
}

static const FieldDecl *lastField(const OffsetOfExpr &Offset) {
  for (unsigned I = Offset.getNumComponents(); I--;)
    if (Offset.getComponent(I).getKind() == OffsetOfNode::Field)
      return Offset.getComponent(I).getField();
  return nullptr;
}

/// `&((T *)0)->field`, the old spelling of offsetof.
static const FieldDecl *fieldOfNull(const UnaryOperator &Address) {
  const auto *Last = dyn_cast<MemberExpr>(Address.getSubExpr()->IgnoreParens());
  const Expr *Base = Last;
  while (const auto *Member = dyn_cast_or_null<MemberExpr>(Base))
    Base = Member->getBase()->IgnoreParenCasts();
  return isa_and_nonnull<IntegerLiteral>(Base)
             ? dyn_cast<FieldDecl>(Last->getMemberDecl())
             : nullptr;
}

void Survey::visit(const Stmt *S, Use How) {
  if (!S || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(S))
    return;
  if (const auto *Cast = dyn_cast<CastExpr>(S))
    return conversion(*Cast, How);
  if (const auto *Reference = dyn_cast<DeclRefExpr>(S))
    return name(*Reference, *Reference->getDecl(), How);
  if (const auto *Binary = dyn_cast<BinaryOperator>(S))
    return binary(*Binary, How);
  if (const auto *Call = dyn_cast<CallExpr>(S))
    return call(*Call);
  if (const auto *List = dyn_cast<InitListExpr>(S))
    return List->isTransparent()
               ? visitChildren(*List)
               : initialisers(*List, List->inits(),
                              List->getInitializedFieldInUnion());
  if (const auto *List = dyn_cast<CXXParenListInitExpr>(S))
    return initialisers(*List, List->getInitExprs(),
                        List->getInitializedFieldInUnion());
  if (const auto *Offset = dyn_cast<OffsetOfExpr>(S))
    return offset(lastField(*Offset), How);
  if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(S))
    return visit(Argument->getExpr());
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
    return visit(Default->getExpr());
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(S)) {
    visit(Element->getIdx());
    return visit(Element->getBase(), How);
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(S)) {
    if (Unary->getOpcode() != UO_AddrOf)
      return visitChildren(*S,
                           Unary->getOpcode() == UO_Deref ? How : Use::Other);
    if (const FieldDecl *Field = fieldOfNull(*Unary))
      return offset(Field, How);
  }
  if (const auto *Group = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D))
        add(*Variable);
    return;
  }
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
    Graph.add(ROW_MAKES, subjectOf(*Lambda->getLambdaClass()));
    for (const Expr *Capture : Lambda->capture_inits())
      visit(Capture);
    return;
  }
  visitChildren(*S, isa<ParenExpr, FullExpr>(S) ? How : Use::Other);
  leave(*S, How);
}

/// What remains to do for a node whose children have been visited.
void Survey::leave(const Stmt &S, Use How) {
  if (const auto *Member = dyn_cast<MemberExpr>(&S)) {
    name(*Member, *Member->getMemberDecl(), How);
  } else if (const auto *Construct = dyn_cast<CXXConstructExpr>(&S)) {
    Types.addSymbol(*Construct->getConstructor());
  } else if (const auto *Return = dyn_cast<ReturnStmt>(&S)) {
    if (Current && Return->getRetValue())
      Casts.assign(*Current, *Return->getRetValue());
  } else if (const auto *Catch = dyn_cast<CXXCatchStmt>(&S)) {
    if (Catch->getExceptionDecl())
      Casts.receive(Catch->getCaughtType());
  } else if (const auto *Argument = dyn_cast<VAArgExpr>(&S)) {
    // It is as much a part of the function's interface as a parameter.
    if (Current)
      Types.addParameter(*Current, Argument->getType());
  } else if (const auto *Constant = dyn_cast<ConstantExpr>(&S)) {
    // No code is generated for the function that has built it.
    if (Constant->getType()->isRecordType())
      Graph.add(ROW_MAKES, subjectOf(Constant->getType()));
  } else if (const auto *Region = dyn_cast<CapturedStmt>(&S)) {
    visit(Region->getCapturedStmt());
  }
}

VarDecl *Survey::finish() {
  for (Subject S : Layout.Node.checked()) {
    const auto *Record = dyn_cast<const RecordDecl *>(S);
    if (!Record)
      continue;
    Types.addChecked(*Record);
    if (Layout.Where.isInSystemHeader(*Record))
      Casts.receive(Context.getCanonicalTagType(Record));
  }
  if (Context.getLangOpts().CPlusPlus && !Context.getLangOpts().RTTI)
    Graph.add(ROW_MAKES, Vertex::numbered(NODE_WITHOUT_RTTI));
  Casts.finish();
  Types.finish();

  VarDecl *Carrier =
      createCarrier(Context, TypeGraph::Carrier, Graph.finish().encode());
  Carrier->addAttr(SectionAttr::CreateImplicit(Context, "llvm.metadata"));
  return Carrier;
}
