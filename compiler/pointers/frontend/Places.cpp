#include "pointers/frontend/Places.h"

#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

Place Place::within(const Place &Outer) const {
  Place Result = Name.empty() ? Outer : *this;
  Result.Relaxed = Relaxed || Outer.Relaxed;
  Result.Foreign = Foreign || Result.Relaxed;
  Result.Owner = Owner;
  Result.IsBare = IsBare;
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

void Places::findAddressed(const Stmt &Parent) {
  const auto *Cast = dyn_cast<CastExpr>(&Parent);
  bool UsesValue = isa<ParenExpr, BinaryOperator>(Parent) ||
                   (Cast && Cast->getCastKind() == CK_LValueToRValue);
  for (const Stmt *Child : Parent.children()) {
    if (!Child)
      continue;
    findAddressed(*Child);
    const auto *E = dyn_cast<Expr>(Child);
    const auto *Name =
        E && !UsesValue ? dyn_cast<DeclRefExpr>(E->IgnoreParens()) : nullptr;
    const auto *Local = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
    if (Local && Local->hasLocalStorage() && isCodePointer(Local->getType()))
      Addressed.insert(Local);
  }
}

void Places::enter(const FunctionDecl &Function) {
  Addressed.clear();
  findAddressed(*Function.getBody());
  const auto *Class = dyn_cast<CXXRecordDecl>(Function.getParent());
  Closure = Class && Class->isLambda() ? Class : nullptr;
}

/// A strict build could not use libc or libstdc++ if their types stayed closed.
bool Places::mayOpen(const Decl &D) const {
  return !Strict || isInSystemHeader(*D.getCanonicalDecl());
}

/// `D` may also be a pointer or reference to the slots.
void Places::setOwner(Place &P, const ValueDecl &D, Subject Owner) const {
  if (!mayOpen(D))
    return;
  P.Owner = isCodePointer(D.getType()) ? Owner : nullptr;
  P.IsBare = !P.Owner;
}

static std::string withKeyword(const RecordDecl &Record) {
  return Record.getKindName().str() + " " + nameOf(Record);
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
  if (!List.empty()) {
    bool ByType = isListed("type", {Type, withKeyword(Record)}) ||
                  isListed(Field.getType());
    Result.Relaxed = List.find("field", {Result.Name, Type + "::" + Member})
                         .over(ByType ? Pointers : 0) &
                     Pointers;
  }
  Result.Foreign = Result.Relaxed;
  setOwner(Result, Field, subjectOf(Record));
  return Result;
}

Place Places::ofVariable(const VarDecl &Variable) {
  Place Result;
  Result.Relaxed = isListed(Variable.getType());
  if (Variable.hasGlobalStorage()) {
    Result.Kind = "global";
    Result.Name = Variable.getQualifiedNameAsString();
    Result.Relaxed =
        List.find("global", {Result.Name}).over(Result.Relaxed ? Pointers : 0) &
        Pointers;
  }
  QualType T = Variable.getType();
  if (T->isArrayType() || !isCodePointer(T) || Addressed.contains(&Variable))
    setOwner(Result, Variable, nullptr);
  else if (Variable.hasGlobalStorage())
    setOwner(Result, Variable, subjectOf(Variable));
  Result.Foreign |= Result.Relaxed;
  return Result;
}

Place Places::ofLValue(const Expr &LValue) {
  const Expr *E = LValue.IgnoreParenImpCasts();
  if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
      return ofField(*Field).within(
          Member->isArrow() ? Place() : ofLValue(*Member->getBase()));
    if (const auto *Variable = dyn_cast<VarDecl>(Member->getMemberDecl()))
      return ofVariable(*Variable);
  }
  if (const auto *Reference = dyn_cast<DeclRefExpr>(E))
    if (const auto *Variable = dyn_cast<VarDecl>(Reference->getDecl())) {
      Place Result = ofVariable(*Variable);
      if (Closure && Reference->refersToEnclosingVariableOrCapture())
        setOwner(Result, *Variable, subjectOf(*Closure));
      return Result;
    }

  // A table has the name of whoever points to it.
  Place Result;
  Result.IsBare = !Strict;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    Result = ofLValue(*Element->getBase());
  else if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    Result = ofLValue(*Unary->getSubExpr());
  else if (const auto *Call = dyn_cast<CallExpr>(E))
    if (const FunctionDecl *Callee = Call->getDirectCallee())
      Result.IsBare = mayOpen(*Callee);
  Result.Relaxed |= isListed(LValue.getType());
  Result.Foreign |= Result.Relaxed;
  return Result;
}

Place Places::ofClass(const CXXRecordDecl &Class) {
  Place Result;
  Result.Kind = "type";
  Result.Name = nameOf(Class);
  Result.Foreign = isListed("type", {Result.Name, withKeyword(Class)});
  Result.Owner = mayOpen(Class) ? subjectOf(Class) : nullptr;
  return Result;
}
