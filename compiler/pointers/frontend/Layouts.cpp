#include "pointers/frontend/Layouts.h"

#include "abi/glibc/names.h"
#include "abi/musl/jump_buffer.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"

using namespace clang;
using namespace hauberk::pointers;

bool hauberk::pointers::isFunctionPointer(QualType T) {
  return T.getAtomicUnqualifiedType()->isFunctionPointerType();
}

const FunctionDecl *hauberk::pointers::namedFunction(const Expr &E) {
  const Expr *Inner = E.IgnoreParenCasts();
  if (const auto *Unary = dyn_cast<UnaryOperator>(Inner))
    return namedFunction(*Unary->getSubExpr());
  const auto *Reference = dyn_cast<DeclRefExpr>(Inner);
  return Reference ? dyn_cast<FunctionDecl>(Reference->getDecl()) : nullptr;
}

uint64_t Layouts::sizeOf(QualType T) const {
  return Context.getTypeSizeInChars(T).getQuantity();
}

uint64_t Layouts::offsetOf(const FieldDecl &Field) const {
  return Context.getFieldOffset(&Field) / Context.getCharWidth();
}

uint64_t Layouts::offsetOf(const CXXBaseSpecifier &Base,
                           const CXXRecordDecl &Derived) const {
  return Context.getASTRecordLayout(&Derived)
      .getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
      .getQuantity();
}

/// Bytes that were aligned to hold objects of any type, as in std::function.
static bool isRawStorage(const FieldDecl &Field) {
  const ASTContext &Context = Field.getASTContext();
  const RecordDecl &Record = *Field.getParent();
  const auto *Array = Context.getAsConstantArrayType(Field.getType());
  if (!Array || Array->getZExtSize() < WordSize ||
      !(Array->getElementType()->isCharType() ||
        Array->getElementType()->isStdByteType()))
    return false;
  return Field.hasAttr<AlignedAttr>() ||
         (Context.getLangOpts().CPlusPlus && !Record.isExternCContext() &&
          (Record.isUnion() || Record.hasAttr<AlignedAttr>()));
}

QualType Layouts::storedType(const ValueDecl &D) const {
  QualType T = D.getType();
  return T->isFunctionReferenceType()
             ? Context.getPointerType(T.getNonReferenceType())
             : T;
}

/// Where a member of a jmp_buf or a ucontext_t has the origin, if it does.
static std::optional<uint64_t> originIn(const FieldDecl &Field) {
  auto Is = [&](StringRef Record, StringRef Member) {
    return Field.getName() == Member && nameOf(*Field.getParent()) == Record;
  };
  if (Is(LIBC_JUMP_RECORD, LIBC_JUMP_MEMBER) ||
      Is(LIBC_CONTEXT_RECORD, LIBC_CONTEXT_MEMBER))
    return WordSize;
  if (Is(LIBC_CONTEXT_RECORD, LIBC_RECORDS_MEMBER))
    return LIBC_RECORDS_ORIGIN;
  if (Is(MUSL_JUMP_RECORD, MUSL_JUMP_MEMBER))
    return MUSL_JUMP_MEMBERS_ORIGIN;
  return std::nullopt;
}

unsigned Layouts::contentsOf(const FieldDecl &Field) {
  if (originIn(Field))
    return Origin;
  return isRawStorage(Field) ? Code : contentsOf(storedType(Field));
}

unsigned Layouts::contentsOf(QualType T) {
  T = Context.getBaseElementType(T).getAtomicUnqualifiedType();
  if (T->isFunctionPointerType() || T->isMemberFunctionPointerType())
    return Code;
  const RecordDecl *Record = T->getAsRecordDecl();
  if (!Record || !Record->isCompleteDefinition() || Record->isInvalidDecl() ||
      Record->isDependentType())
    return 0;
  if (auto Known = Records.find(Record); Known != Records.end())
    return Known->second;
  unsigned Result = 0;
  for (const FieldDecl *Field : Record->fields())
    Result |= contentsOf(*Field);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record)) {
    Result |= Class->isDynamicClass() ? Code : 0;
    for (const CXXBaseSpecifier &Base : Class->bases())
      Result |= contentsOf(Base.getType());
  }
  return Records[Record] = Result;
}

static Texts describe(StringRef What, const Place &P) {
  if (P.Name.empty())
    return {What.str(), "", ""};
  return {(What + " " + P.Name).str(), P.Kind + ":" + P.Name, ""};
}

/// For a slot with no name: the typedef that is nearest to the function type.
static std::string allowanceByTypedef(QualType T) {
  std::string Allowance;
  for (QualType Part : {T, QualType(T->getPointeeOrArrayElementType(), 0)})
    while (const auto *Alias = Part->getAs<TypedefType>()) {
      // A template's own, such as `value_type`, is not what its users write.
      if (!isa<ClassTemplateSpecializationDecl>(
              Alias->getDecl()->getDeclContext()))
        Allowance = "type:" + Alias->getDecl()->getQualifiedNameAsString();
      Part = Alias->desugar();
    }
  return Allowance;
}

Slot Layouts::pointerSlot(QualType T, uint64_t Offset, const Place &P) {
  Slot S;
  S.Offset = Offset;
  S.Site = Label.ofFunction(T) | (P.Foreign ? SITE_FOREIGN : 0) |
           (Strict ? SITE_STRICT : 0);
  if (Subject Owner = P.IsBare ? subjectOf(T) : P.Owner; Owner && !P.Foreign)
    S.Site |= Node.siteFor(Owner);
  S.Relaxed = P.Relaxed;
  S.Text = describe(T->isMemberPointerType() ? "member function pointer"
                                             : "function pointer",
                    P);
  if (P.Name.empty())
    S.Text.Allowance = allowanceByTypedef(T);
  if (Strict)
    S.Text.Type = T->getPointeeType().getCanonicalType().getAsString(
        Context.getPrintingPolicy());
  return S;
}

Slot Layouts::ofVtable(const CXXRecordDecl &Class) {
  Place P = Where.ofClass(Class);
  Slot S;
  S.Site = Label.ofVtable(Class) | (P.Foreign ? SITE_FOREIGN : 0) |
           uint64_t(Label.hashOfType(Context.getCanonicalTagType(&Class)))
               << SITE_NODE_SHIFT;
  if (P.Owner && !P.Foreign && Class.isDynamicClass())
    S.Site |= Node.siteFor(P.Owner);
  S.Text = describe(P.Name.empty() ? "vtable pointer" : "vtable pointer of", P);
  return S;
}

/// Adds `Count` elements of this size: slot by slot if those are few, and else
/// as one part.
static void addElements(Slots &Out, std::shared_ptr<const Slots> Each,
                        uint64_t Offset, uint64_t Size, uint64_t Count) {
  if (Each->empty() || !Count)
    return;
  // An initialiser's unnamed objects are told apart by their places.
  if (areFew(*Each, Count) || llvm::any_of(*Each, std::mem_fn(&Slot::Nested))) {
    for (uint64_t I = 0; I < Count; ++I)
      for (const Slot &S : *Each)
        Out.emplace_back(S).Offset += Offset + I * Size;
    return;
  }
  Slot &Whole = Out.emplace_back();
  Whole.Offset = Offset;
  Whole.Size = Size * Count;
  Whole.Count = Count;
  Whole.Part = std::move(Each);
}

std::shared_ptr<const Slots> Layouts::partOf(QualType T, const Place &P) {
  auto &Known = KnownParts[{T.getAsOpaquePtr(), P.Owner.getOpaqueValue(),
                            P.IsBare, P.Foreign, P.Relaxed, P.Kind, P.Name}];
  if (!Known)
    Known = std::make_shared<Slots>(of(T, P));
  return Known;
}

void Layouts::add(Slots &Out, QualType T, uint64_t Offset, const Place &P) {
  if (!has(T))
    return;
  if (const ArrayType *Array = Context.getAsArrayType(T)) {
    QualType Element = Array->getElementType();
    if (const auto *Sized = dyn_cast<ConstantArrayType>(Array))
      addElements(Out, partOf(Element, P), Offset, sizeOf(Element),
                  Sized->getZExtSize());
    return;
  }
  T = T.getAtomicUnqualifiedType();
  if (T->isRecordType())
    return addElements(Out, partOf(T, P), Offset, sizeOf(T), 1);
  Slot S = Out.emplace_back(pointerSlot(T, Offset, P));
  if (S.kind() == POINTER_MEMBER) {
    S.Offset += WordSize;
    S.Site = adjustmentSite(S.Site);
    Out.push_back(S);
  }
}

void Layouts::add(Slots &Out, const FieldDecl &Field, uint64_t RecordOffset,
                  const Place &Outer) {
  if (std::optional<uint64_t> Within = originIn(Field)) {
    Out.emplace_back().Offset = RecordOffset + offsetOf(Field) + *Within;
  } else if (isRawStorage(Field)) {
    Slot &S = Out.emplace_back();
    S.Offset = RecordOffset + offsetOf(Field);
    S.Size = sizeOf(Field.getType());
  } else if (has(Field)) {
    add(Out, storedType(Field), RecordOffset + offsetOf(Field),
        Where.ofField(Field).within(Outer));
  }
}

/// Which member of a union is in use is not known, so its slots lose their
/// types.
static void addAlternatives(Slots &Out, Slots Alternatives) {
  llvm::sort(Alternatives, [](const Slot &A, const Slot &B) {
    return std::tie(A.Offset, B.Size) < std::tie(B.Offset, A.Size);
  });
  forEachLeaf(Alternatives, [](Slot &S) {
    Slot Untyped;
    Untyped.Offset = S.Offset;
    Untyped.Size = S.Size;
    S = Untyped;
  });
  size_t First = Out.size();
  for (const Slot &S : Alternatives) {
    bool IsCovered = Out.size() > First && !S.Part && !Out.back().Part &&
                     (S.Offset - Out.back().Offset) % WordSize == 0 &&
                     S.Offset + S.Size <= Out.back().Offset + Out.back().Size;
    if (!IsCovered)
      Out.push_back(S);
  }
}

/// Virtual bases are left out: such a class is never copied or passed as bytes.
void Layouts::addRecord(Slots &Out, const RecordDecl &Record, uint64_t Offset,
                        const Place &P) {
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record)) {
    if (Context.getASTRecordLayout(Class).hasOwnVFPtr())
      Out.emplace_back(ofVtable(*Class)).Offset = Offset;
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (!Base.isVirtual())
        add(Out, Base.getType(), Offset + offsetOf(Base, *Class), P);
  }
  Slots Members;
  for (const FieldDecl *Field : Record.fields())
    add(Record.isUnion() ? Members : Out, *Field, Offset, P);
  addAlternatives(Out, std::move(Members));
}

Slots Layouts::of(QualType T, const Place &P) {
  Slots Result;
  if (const RecordDecl *Record =
          T.getAtomicUnqualifiedType()->getAsRecordDecl();
      Record && has(T))
    addRecord(Result, *Record, 0, P);
  else
    add(Result, T, 0, P);
  return Result;
}

Slots Layouts::ofPlainMembers(const CXXRecordDecl &Class) {
  Slots Result;
  if (Class.isUnion())
    addRecord(Result, Class, 0, {});
  else
    for (const FieldDecl *Field : Class.fields())
      if (Field->getType()->isReferenceType() ||
          Field->getType().isTriviallyCopyConstructibleType(Context) ||
          Field->getType().isTriviallyCopyableType(Context))
        add(Result, *Field, 0, {});
  return Result;
}

/// The initialiser of the compound literal or temporary that a pointer or
/// reference leads into, if any.
static const Expr *unnamedObject(const Expr &Pointer) {
  const Expr *E = &Pointer;
  while (true) {
    if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E))
      return Literal->getInitializer();
    if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E))
      return Temporary->getSubExpr();
    const auto *Cast = dyn_cast<CastExpr>(E);
    if (!isa<ParenExpr, FullExpr, UnaryOperator, ArraySubscriptExpr, MemberExpr,
             CXXStdInitializerListExpr>(E) &&
        (!Cast || Cast->getCastKind() == CK_LValueToRValue))
      return nullptr;
    E = cast<Expr>(*E->child_begin());
  }
}

void Layouts::addInitial(Slots &Out, const Expr &Init, uint64_t Offset,
                         const Place &P) {
  QualType T = Init.getType();
  if (const Expr *Object = unnamedObject(Init);
      Object && (Init.isGLValue() || T->isPointerType() ||
                 isa<CXXStdInitializerListExpr>(Init.IgnoreImplicit()))) {
    Slots Inner;
    addInitial(Inner, *Object, 0, {});
    if (Inner.empty())
      return;
    Slot &Way = Out.emplace_back();
    Way.Offset = Offset;
    Way.Nested = Inner.size();
    llvm::append_range(Out, Inner);
    return;
  }
  if (T->isFunctionType())
    T = Context.getPointerType(T); // it is bound to a reference
  else if (Init.isGLValue() || isa<ImplicitValueInitExpr>(Init) ||
           Context.getBaseElementType(T)->isArithmeticType())
    return;
  const auto *List = dyn_cast<InitListExpr>(Init.IgnoreImplicit());
  if (!List || List->isStringLiteralInit()) {
    add(Out, T, Offset, P);
    if (const FunctionDecl *Named = namedFunction(Init);
        Named && isFunctionPointer(T)) {
      Slot Own = pointerSlot(Context.getPointerType(Named->getType()), 0, {});
      Out.back().OwnLabel = Own.label();
      Out.back().Text.Type = Own.Text.Type;
      if (Strict && !Label.isGeneric(Out.back().label()))
        Out.back().Site = Own.Site;
    }
    return;
  }
  ArrayRef<Expr *> Parts = List->inits();
  if (const auto *Array = Context.getAsConstantArrayType(T)) {
    uint64_t Size = sizeOf(Array->getElementType());
    for (auto [I, Part] : llvm::enumerate(Parts))
      if (Part)
        addInitial(Out, *Part, Offset + I * Size, P);
    if (const Expr *Filler = List->getArrayFiller();
        Filler && Parts.size() < Array->getZExtSize()) {
      auto Each = std::make_shared<Slots>();
      addInitial(*Each, *Filler, 0, P);
      addElements(Out, std::move(Each), Offset + Parts.size() * Size, Size,
                  Array->getZExtSize() - Parts.size());
    }
    return;
  }
  auto AddNext = [&](uint64_t Inside, const Place &Inner) {
    if (!Parts.empty())
      addInitial(Out, *Parts.consume_front(), Offset + Inside, Inner);
  };
  const RecordDecl *Record = T->getAsRecordDecl();
  if (!Record || List->isTransparent())
    return AddNext(0, P);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      AddNext(offsetOf(Base, *Class), P);
  for (const FieldDecl *Field : Record->fields())
    if (Record->isUnion() ? Field == List->getInitializedFieldInUnion()
                          : !Field->isUnnamedBitField())
      AddNext(offsetOf(*Field),
              has(*Field) ? Where.ofField(*Field).within(P) : P);
}

Slots Layouts::ofInitialiser(const VarDecl &Variable) {
  Slots Result;
  addInitial(Result, *Variable.getInit(), 0, Where.ofVariable(Variable));
  return Result;
}
