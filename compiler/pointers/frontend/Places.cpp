#include "pointers/frontend/Places.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

Place Place::within(const Place &Outer) const {
  Place Result = Name.empty() ? Outer : *this;
  Result.Relaxed = Relaxed || Outer.Relaxed;
  Result.Foreign = Foreign || Result.Relaxed;
  return Result;
}

bool Places::isInSystemHeader(const Decl &D) const {
  const SourceManager &Sources = Context.getSourceManager();
  SourceLocation Where = Sources.getExpansionLoc(D.getLocation());
  // pkg-config names the folders of many installed libraries with a plain -I.
  StringRef File = Sources.getFilename(Where);
  return Sources.isInSystemHeader(Where) || File.contains("/usr/include/") ||
         File.starts_with("/usr/lib/") ||
         File.starts_with("/usr/local/include/");
}

bool Places::isListed(StringRef Kind, ArrayRef<StringRef> Names) const {
  return List.find(Kind, Names).Exempt & Pointers;
}

/// By any typedef on the way to the pointer.
bool Places::isListed(QualType T) const {
  if (List.empty())
    return false;
  while (const auto *Alias = T->getAs<TypedefType>()) {
    if (isListed("type", {Alias->getDecl()->getQualifiedNameAsString()}))
      return true;
    T = Alias->desugar();
  }
  const Type *Next = T->getPointeeOrArrayElementType();
  return Next != T.getTypePtr() && isListed(QualType(Next, 0));
}

/// The name of a record, or of the nearest one around it that has a name.
static std::string nameOf(const RecordDecl &Record) {
  if (const TypedefNameDecl *Alias = Record.getTypedefNameForAnonDecl())
    return Alias->getQualifiedNameAsString();
  if (Record.getIdentifier())
    return Record.getQualifiedNameAsString();
  const auto *Outer = dyn_cast<RecordDecl>(Record.getLexicalParent());
  return Outer ? nameOf(*Outer) : "";
}

/// Whether only code that is instantiated with its user writes such a record.
/// That goes for the helpers of std::function and std::any too.
static bool isBuiltHere(const DeclContext *Scope) {
  for (; Scope; Scope = Scope->getParent()) {
    TemplateSpecializationKind Kind = TSK_Undeclared;
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Scope))
      Kind = Class->getTemplateSpecializationKind();
    else if (const auto *Function = dyn_cast<FunctionDecl>(Scope))
      Kind = Function->getTemplateSpecializationKind();
    if (Kind == TSK_ExplicitInstantiationDeclaration)
      return false;
    if (isTemplateInstantiation(Kind) || Scope->isStdNamespace())
      return true;
  }
  return false;
}

Place Places::ofField(const FieldDecl &Field) {
  auto [Known, IsNew] = Fields.try_emplace(&Field);
  Place &Result = Known->second;
  if (!IsNew)
    return Result;
  const RecordDecl &Record = *Field.getParent();
  std::string Type = nameOf(Record), Member = Field.getNameAsString();
  if (!Type.empty() && !Member.empty()) {
    Result.Kind = "field";
    Result.Name = Type + "." + Member;
  }
  Result.Relaxed =
      !List.empty() &&
      (isListed("field", {Result.Name, Type + "::" + Member}) ||
       isListed("type", {Type, Record.getKindName().str() + " " + Type}) ||
       isListed(Field.getType()));
  Result.Foreign =
      Result.Relaxed || (isInSystemHeader(Record) && !isBuiltHere(&Record));
  return Result;
}

Place Places::ofVariable(const VarDecl &Variable) {
  Place Result;
  if (Variable.hasGlobalStorage()) {
    Result.Kind = "global";
    Result.Name = Variable.getQualifiedNameAsString();
    Result.Relaxed = isListed("global", {Result.Name});
    Result.Foreign = isInSystemHeader(*Variable.getCanonicalDecl()) &&
                     !isBuiltHere(Variable.getDeclContext());
  }
  Result.Relaxed |= isListed(Variable.getType());
  Result.Foreign |= Result.Relaxed;
  return Result;
}

/// A pointer to a constant table, such as a hand-made vtable. A library may
/// have made that even if its type is a template, as GoogleTest does.
static bool isInConstantTable(const MemberExpr &Member) {
  const Expr *Base = Member.getBase()->IgnoreParenImpCasts();
  for (const DeclContext *Scope = Member.getMemberDecl()->getDeclContext();
       Scope; Scope = Scope->getParent())
    if (Scope->isStdNamespace())
      return false;
  return Member.isArrow() && !isa<CXXThisExpr>(Base) &&
         Base->getType()->isPointerType() &&
         Base->getType()->getPointeeType().isConstQualified();
}

Place Places::ofLValue(const Expr &LValue) {
  const Expr *E = LValue.IgnoreParenImpCasts();
  if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl())) {
      Place Result = ofField(*Field).within(
          Member->isArrow() ? Place() : ofLValue(*Member->getBase()));
      Result.Foreign |= isInSystemHeader(*Field) && isInConstantTable(*Member);
      return Result;
    }
    if (const auto *Variable = dyn_cast<VarDecl>(Member->getMemberDecl()))
      return ofVariable(*Variable);
  }
  if (const auto *Reference = dyn_cast<DeclRefExpr>(E))
    if (const auto *Variable = dyn_cast<VarDecl>(Reference->getDecl()))
      return ofVariable(*Variable);

  // A table belongs to whoever points to it.
  Place Result;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    Result = ofLValue(*Element->getBase());
  else if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    Result = ofLValue(*Unary->getSubExpr());
  else if (const auto *Call = dyn_cast<CallExpr>(E))
    if (const FunctionDecl *Callee = Call->getDirectCallee())
      Result.Foreign = Callee->isExternC() && !Callee->isDefined() &&
                       isInSystemHeader(*Callee->getCanonicalDecl());
  Result.Relaxed |= isListed(LValue.getType());
  Result.Foreign |= Result.Relaxed;
  return Result;
}

/// Templates count too: libstdc++ itself builds the control blocks of some
/// shared pointers, for one.
Place Places::ofClass(const CXXRecordDecl &Class) {
  Place Result;
  Result.Kind = "type";
  Result.Name = nameOf(Class);
  Result.Foreign = isInSystemHeader(Class) || isListed("type", {Result.Name});
  return Result;
}
