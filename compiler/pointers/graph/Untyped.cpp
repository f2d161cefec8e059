#include "pointers/graph/Untyped.h"

#include "library/Calls.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

/// Null unless it is a pointer or an array.
static QualType pointeeOf(QualType T) {
  if (const ArrayType *Array = T->getAsArrayTypeUnsafe())
    return Array->getElementType();
  return T->isPointerType() ? T->getPointeeType() : QualType();
}

/// `char *` or `void **`. Unlike `void *`, these are seldom a caller's own data
/// that a library only keeps.
static bool isStorage(QualType T) {
  QualType Pointee = pointeeOf(T);
  return !Pointee.isNull() &&
         (Pointee->isCharType() || Pointee->isStdByteType() ||
          Pointee->isVoidPointerType());
}

static bool isUntyped(QualType T) {
  return T->isVoidPointerType() || isStorage(T);
}

static bool isWritableStorage(QualType T) {
  return isStorage(T) && !pointeeOf(T).isConstQualified();
}

/// Visits the expressions from which a pointer gets its object.
static void forEachBase(const Expr &Pointer,
                        llvm::function_ref<void(const Expr &)> Visit) {
  const Expr *E = Pointer.IgnoreParenCasts();
  const auto *Address = dyn_cast<UnaryOperator>(E);
  if (Address && Address->getOpcode() == UO_AddrOf) {
    const Expr *Object = Address->getSubExpr()->IgnoreParens();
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

/// Visits the types whose sizes an integer is computed from. A quotient is a
/// count.
static void forEachMeasured(const Stmt &S,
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

static bool hasSizeof(const CallExpr &Call) {
  bool Found = false;
  for (const Expr *Argument : Call.arguments())
    forEachMeasured(*Argument, [&](QualType) { Found = true; });
  return Found;
}

/// The functions behind the macros of hauberk.h give their argument back.
static bool isOfHauberk(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && Callee->getIdentifier() &&
         Callee->getName().starts_with("__hauberk_");
}

static bool takes(const FunctionDecl &Function, bool (Type::*Is)() const) {
  return any_of(Function.parameters(), [&](const ParmVarDecl *Parameter) {
    return (Parameter->getType().getTypePtr()->*Is)();
  });
}

/// A function cannot move memory unless it is told a size.
static bool isToldSize(const CallExpr &Call, const FunctionDecl &Callee) {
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

static std::optional<Holder> holderOf(const ValueDecl &Place) {
  if (!isUntyped(Place.getType()) || !isa<VarDecl, FieldDecl>(Place))
    return std::nullopt;
  const auto *Parameter = dyn_cast<ParmVarDecl>(&Place);
  const auto *Function = dyn_cast<FunctionDecl>(Place.getDeclContext());
  if (Parameter && Function)
    return Holder{Function, Parameter->getFunctionScopeIndex() + 1};
  return Holder{&Place};
}

static const ValueDecl *namedBy(const Expr &E) {
  if (const auto *Member = dyn_cast<MemberExpr>(&E))
    return Member->getMemberDecl();
  const auto *Reference = dyn_cast<DeclRefExpr>(&E);
  return Reference ? Reference->getDecl() : nullptr;
}

/// The function whose parameter this is, if it is one.
static const FunctionDecl *ownerOfParameter(const Expr &E) {
  const auto *Parameter =
      dyn_cast_or_null<ParmVarDecl>(namedBy(*E.IgnoreParenCasts()));
  return Parameter ? dyn_cast<FunctionDecl>(Parameter->getDeclContext())
                   : nullptr;
}

/// The name that a call of dlsym is known to ask for.
static std::optional<StringRef> constantLookup(const Expr &Value) {
  const auto *Call = dyn_cast<CallExpr>(Value.IgnoreParenCasts());
  if (!Call || Call->getNumArgs() < 2 ||
      library::originOf(*Call) != library::Origin::Symbol)
    return std::nullopt;
  const auto *Name =
      dyn_cast<StringLiteral>(Call->getArg(1)->IgnoreParenCasts());
  return Name ? std::optional(Name->getBytes()) : std::nullopt;
}

Subject Untyped::placeOf(const Expr &LValue, QualType Pointer) {
  Subject Owner = Layout.Where.ofLValue(LValue).Owner;
  return Owner ? Owner : subjectOf(Pointer);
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

/// The callee gives a pointer to what it may have made itself.
void Untyped::giveBy(const CallExpr &Call, const Point &To) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    Flow.add({{Vertex::numbered(0)}, ROW_RECEIVES, /*IsBytes=*/true}, To);
  else if (!Callee->isDefined() && !isOfHauberk(Call))
    Flow.add({{subjectOf(*Callee)}, ROW_GIVES, /*IsBytes=*/true}, To);
}

/// The callee stores a pointer through this `void **`.
void Untyped::fetch(const CallExpr &Call, unsigned Index) {
  const auto *Address =
      dyn_cast<UnaryOperator>(Call.getArg(Index)->IgnoreParenCasts());
  QualType T =
      Call.getArg(Index)->IgnoreParenCasts()->getType()->getPointeeType();
  if (T.isNull() || !T->isPointerType() || T->isFunctionPointerType())
    return;
  while (T->isPointerType())
    T = T->getPointeeType();
  const ValueDecl *Place =
      Address ? namedBy(*Address->getSubExpr()->IgnoreParens()) : nullptr;
  std::optional<Holder> Held = Place ? holderOf(*Place) : std::nullopt;
  if (!Held && !T->isRecordType())
    return;
  Point To = Held ? Held->origin() : Point{Types.describe(subjectOf(T))};
  giveBy(Call, To);
  if (const FunctionDecl *Callee = Call.getDirectCallee())
    Flow.add({Holder{Callee, Index + 1}.origin()}, To);
}

void Untyped::storeThrough(const Expr &Address, const Expr &Value) {
  const ValueDecl *Place = namedBy(*Address.IgnoreParenImpCasts());
  if (isa_and_nonnull<ParmVarDecl>(Place) && isUntypedSlots(Place->getType()))
    if (std::optional<Holder> Held = holderOf(*Place))
      flowFrom(Value, Held->origin());
}

void Untyped::flowFromCall(const CallExpr &Call, const Point &To) {
  switch (library::originOf(Call)) {
  case library::Origin::Fresh:
    return;
  case library::Origin::SharedMemory:
    return Flow.add({{Vertex::numbered(NODE_SHARED_MEMORY)}}, To);
  case library::Origin::Symbol:
    return Flow.add({{lookupOf(Call)}}, To);
  case library::Origin::Argument:
    if (std::optional<library::Move> Move = library::moveOf(Call))
      flowFrom(*Call.getArg(Move->From), To);
    return;
  case library::Origin::Unknown:
    break;
  }
  if (!hasSizeof(Call) && Call.getType()->isVoidPointerType())
    giveBy(Call, To);
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return;
  Flow.add({Holder{Callee}.origin()}, To);
  bool GivesStorage = isWritableStorage(Call.getType());
  if (!Callee->isDefined() &&
      (GivesStorage ||
       (takes(*Callee, &Type::isVoidPointerType) && isToldSize(Call, *Callee))))
    Flow.add({{subjectOf(*Callee)}, ROW_IS_HANDED, GivesStorage}, To);
}

/// `To` is open if the memory that the pointer leads to has no tags.
void Untyped::flowFrom(const Expr &Pointer, const Point &To) {
  forEachBase(Pointer, [&](const Expr &Base) {
    QualType T = Base.getType();
    if (!isUntyped(T)) {
      // A record with no code pointers may serve as storage, as QList's does.
      if (const RecordDecl *Record =
              T->isPointerType() ? T->getPointeeType()->getAsRecordDecl()
                                 : nullptr;
          Record && !Layout.has(T->getPointeeType()))
        Flow.add({Holder{Record}.origin()}, To);
      return;
    }
    if (const auto *Call = dyn_cast<CallExpr>(&Base))
      return flowFromCall(*Call, To);
    // The caller has made what a `void **` leads to, as libffi does arguments.
    if (isa<ArraySubscriptExpr, UnaryOperator>(Base) && T->isVoidPointerType())
      if (const FunctionDecl *Own =
              ownerOfParameter(*cast<Expr>(*Base.child_begin()))) {
        for (Subject Called : {subjectOf(*Own), subjectOf(Own->getType())}) {
          Flow.add({{Called}, ROW_EXTENDED_BY, /*IsBytes=*/true}, To);
          Graph.keep(Called);
        }
      }
    const ValueDecl *Place = namedBy(Base);
    std::optional<Holder> Held = Place ? holderOf(*Place) : std::nullopt;
    if (!Held)
      return;
    Flow.add({Held->origin()}, To);
    const auto *Field = dyn_cast<FieldDecl>(Place);
    if (!Field)
      return;
    Subject Record = subjectOf(*Field->getParent());
    // What lies in a record's own bytes moves with it, as in std::function.
    if (T->isArrayType())
      Contents.push_back({{{Record}, ROW_EXTENDED_BY, /*IsBytes=*/true}, To});
    else if (isWritableStorage(T) && Layout.Node.ofHeader(*Field))
      Contents.push_back({{{Record}, ROW_IS_HANDED, /*IsBytes=*/true}, To});
    else if (T->isVoidPointerType() && Layout.Node.ofHeader(*Field))
      Contents.push_back({{{Record}, ROW_GIVES, /*IsBytes=*/true}, To});
  });
}

/// What the pointer leads to loses its tags if `From` is open.
void Untyped::flowBackTo(const Expr &Pointer, const Source &From) {
  forEachBase(Pointer, [&](const Expr &Base) {
    QualType Pointee = pointeeOf(Base.getType());
    if (!Pointee.isNull() && Layout.has(Pointee))
      return Flow.add(
          From, {Types.describe(isCodePointer(Pointee) ? placeOf(Base, Pointee)
                                                       : subjectOf(Pointee))});
    const auto *Variable = dyn_cast_or_null<VarDecl>(namedBy(Base));
    std::optional<Holder> Held = Variable ? holderOf(*Variable) : std::nullopt;
    if (!Held)
      return;
    Flow.add(From, Held->fate());
    if (!Held->Parameter)
      Flow.add({Held->fate(), ROW_MOVES, /*IsBytes=*/true}, Held->origin());
  });
}

void Untyped::assign(const Holder &Place, const Expr &Value) {
  flowFrom(Value, Place.origin());
  if (Place.Parameter || isa<VarDecl>(Place.Declaration))
    flowBackTo(Value, {Place.fate()});
}

/// A function or a record that may be unhardened code's gets this value.
void Untyped::tell(Subject Receiver, const Expr &Value) {
  auto Hand = [&](const Vertex &What) {
    Graph.add(Receiver, ROW_IS_HANDED, What);
    if (isa<const RecordDecl *>(Receiver))
      Graph.keep(Types.describe(Receiver));
  };
  QualType T = Value.getType();
  if (T->isIntegerType())
    forEachMeasured(Value, [&](QualType Measured) {
      if (Layout.has(Measured))
        Hand(Types.describe(subjectOf(Measured)));
    });
  if (!T->isFunctionPointerType())
    return;
  if (takesUntypedSlots(*T->getPointeeType()))
    Hand(subjectOf(T->getPointeeType()));
  // A function that is given away with no type may come back as any.
  QualType Own = Value.IgnoreParenCasts()->getType();
  unsigned Label = Layout.Label.ofFunction(T);
  if (Layout.Label.isGeneric(Label) &&
      (Own->isFunctionType() || Own->isFunctionPointerType()) &&
      Layout.Label.ofFunction(Own) != Label)
    Hand(Vertex::numbered(Label));
}

/// A pointer and a size, like `struct iovec`.
static bool isSpan(const RecordDecl &Record) {
  auto Fields = Record.fields();
  return llvm::hasNItems(Fields, 2) &&
         any_of(Fields, [](auto *F) { return F->getType()->isIntegerType(); });
}

/// For a function, `Value` is its result.
void Untyped::assign(const ValueDecl &Place, const Expr &Value) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&Place)) {
    if (isUntyped(Function->getReturnType()))
      assign(Holder{Function}, Value);
    return;
  }
  if (std::optional<Holder> Held = holderOf(Place))
    assign(*Held, Value);
  const auto *Field = dyn_cast<FieldDecl>(&Place);
  if (!Field)
    return;
  Subject Record = subjectOf(*Field->getParent());
  tell(Record, Value);
  if (Field->getType()->isVoidPointerType() && isSpan(*Field->getParent())) {
    flowBackTo(Value, {{Types.describe(Record)}, ROW_IS_HANDED});
    Graph.keep(Record);
  }
}

/// A function knows the records of its own header, and those of the system,
/// even where they are passed untyped.
void Untyped::shareWith(const FunctionDecl &Function, QualType Pointer) {
  while (Pointer->isPointerType())
    Pointer = Pointer->getPointeeType();
  const RecordDecl *Record = Pointer->getAsRecordDecl();
  uint32_t Header = Record ? Layout.Node.ofHeader(*Record) : 0;
  if (Header &&
      (Header == Layout.Node.ofHeader(*Function.getCanonicalDecl()) ||
       (Layout.Where.isInSystemHeader(*Record) && !Record->isInStdNamespace())))
    Graph.add(subjectOf(Function), ROW_REACHES,
              Types.describe(subjectOf(*Record)));
}

void Untyped::pass(const CallExpr &Call, const FunctionDecl &Callee,
                   unsigned Index) {
  const Expr &Argument = *Call.getArg(Index);
  // An operator's object is an argument, but no parameter.
  unsigned Position =
      Index - (isa<CXXOperatorCallExpr>(Call) && isa<CXXMethodDecl>(Callee));
  QualType Own = Argument.IgnoreParenCasts()->getType();
  if (!Argument.getType()->isPointerType())
    return;
  library::Fate Fate = library::fateOf(Call, Index);
  if (!isUntyped(Argument.getType()) && Position < Callee.getNumParams()) {
    if (Fate == library::Fate::Keeps)
      Modelled.insert(subjectOf(Argument.getType()->getPointeeType()));
    return;
  }
  switch (Fate) {
  case library::Fate::Sends:
    return flowBackTo(Argument, {{Vertex::numbered(NODE_SENT)}});
  case library::Fate::Keeps:
    return;
  case library::Fate::Unknown:
    break;
  }
  if (Position < Callee.getNumParams())
    assign(Holder{&Callee, Position + 1}, Argument);
  if (Callee.isDefined() || Callee.getBuiltinID() ||
      Callee.hasAttr<FormatAttr>())
    return;
  // What follows a callback is that callback's own data.
  bool IsForCallback = any_of(Callee.parameters().take_front(Position),
                              [](const ParmVarDecl *P) {
                                return P->getType()->isFunctionPointerType();
                              });
  if (!IsForCallback)
    shareWith(Callee, Own);
  if ((Own->isPointerType() && isCodePointer(Own->getPointeeType())) ||
      (!IsForCallback && Position < Callee.getNumParams() &&
       isToldSize(Call, Callee)))
    flowBackTo(Argument, {{subjectOf(Callee)}, ROW_IS_HANDED});
}

void Untyped::call(const CallExpr &Call) {
  for (unsigned Index = 0; Index < Call.getNumArgs(); ++Index)
    if (isUntypedSlots(Call.getArg(Index)->getType()) &&
        library::originOf(Call) == library::Origin::Unknown)
      fetch(Call, Index);
  if (library::originOf(Call) == library::Origin::Symbol)
    Lookups.push_back(lookupOf(Call));
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || isOfHauberk(Call))
    return;
  for (unsigned Index = 0; Index < Call.getNumArgs(); ++Index)
    pass(Call, *Callee, Index);
  if (std::optional<library::Move> Move = library::moveOf(Call);
      Move && Move->To && Move->To != Move->From) {
    Point Bytes{{subjectOf(*Callee), ++Copies}, /*IsInternal=*/true};
    flowFrom(*Call.getArg(Move->From), Bytes);
    flowBackTo(*Call.getArg(*Move->To), {Bytes});
  }
  if (Callee->isDefined() || Callee->getBuiltinID())
    return;
  // An allocator is told a size too, but leaves its blocks where they are.
  bool KeepsInPlace = Callee->getReturnType()->isVoidPointerType() ||
                      library::originOf(Call) != library::Origin::Unknown;
  for (const Expr *Argument : Call.arguments())
    if (!KeepsInPlace || !Argument->getType()->isIntegerType())
      tell(subjectOf(*Callee), *Argument);
}

/// A library may give out its functions by name, as `eglGetProcAddress` does.
void Untyped::lookUp(QualType Pointer, const Expr &Value) {
  forEachBase(Value, [&](const Expr &Base) {
    const Expr *Given = &Base;
    if (const auto *Local = dyn_cast_or_null<VarDecl>(namedBy(Base));
        Local && Local->isLocalVarDecl() && Local->getInit())
      Given = Local->getInit()->IgnoreParenCasts();
    const auto *Call = dyn_cast<CallExpr>(Given);
    if (!Call || library::originOf(*Call) != library::Origin::Unknown ||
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

void Untyped::receive(QualType T) {
  while (!T->getPointeeType().isNull())
    T = T->getPointeeType();
  if (const RecordDecl *Record = T->getAsRecordDecl())
    Graph.add(ROW_RECEIVES, Types.describe(subjectOf(*Record)));
}

void Untyped::convert(const CastExpr &Cast) {
  const Expr &Value = *Cast.getSubExpr();
  QualType From = Value.getType(), To = Cast.getType();
  if (To->isFunctionPointerType() && From->isFunctionPointerType()) {
    mayHoldSymbol(To);
    return lookUp(To, Value);
  }
  if (!To->isPointerType() || From->isFunctionPointerType() ||
      Value.IgnoreParenCasts()->getType()->isFunctionType() ||
      isa<IntegerLiteral>(Value.IgnoreParenCasts()))
    return;
  if (To->isFunctionPointerType())
    return callAs(To, &Value);
  QualType Pointee = To->getPointeeType();
  const RecordDecl *Record = Pointee->getAsRecordDecl();
  if (!Layout.has(Pointee))
    return Record ? flowFrom(Value, Holder{Record}.origin()) : void();

  Vertex Target = Types.describe(subjectOf(Pointee));
  flowFrom(Value, {Target});
  if (isStorage(From) && isa<BinaryOperator>(Value.IgnoreParens()))
    Computed.insert(Target.What);
  if (!Record || !isUntyped(From))
    return;
  const auto *Call = dyn_cast<CallExpr>(Value.IgnoreParenCasts());
  if (Call &&
      (hasSizeof(*Call) || library::originOf(*Call) == library::Origin::Fresh))
    return;
  if (hasOwnSlots(*Record) && ownerOfParameter(Value))
    receive(Pointee);
  if (const FunctionDecl *Giver =
          Call ? Call->getDirectCallee() : ownerOfParameter(Value))
    shareWith(*Giver, To);
}

void Untyped::expose(Subject Place, QualType Pointer, bool IsByOffset) {
  Subject Bare = subjectOf(Pointer);
  if (Place)
    Exposed.push_back({Place, Bare, IsByOffset});
  if (QualType T(cast<const Type *>(Bare), 0); T->isFunctionPointerType())
    Graph.add(Vertex::numbered(NODE_UNTYPED), ROW_MOVES,
              Vertex::numbered(Layout.Label.ofFunction(T)));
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

void Untyped::finish() {
  // An offset needs no more if the file adds it to a pointer and casts that to
  // the member's own type.
  for (auto [Place, Bare, IsByOffset] : Exposed)
    if (!IsByOffset || !Computed.contains(Bare))
      for (Subject Opened : {Place, Bare})
        Graph.add(Vertex::numbered(NODE_UNTYPED), ROW_MOVES, Opened);
  for (const auto &[Container, To] : Contents)
    if (Subject Record = Container.From.At.What; !Modelled.contains(Record)) {
      Flow.add(Container, To);
      Graph.keep(Types.describe(Record));
    }
  Flow.addTo(Graph);
}
