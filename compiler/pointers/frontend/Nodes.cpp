#include "pointers/frontend/Nodes.h"

#include "abi/pointers.h"
#include "common/Versions.h"
#include "pointers/graph/TypeGraph.h"

#include "clang/AST/DeclCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Path.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

bool pointers::isCodePointer(QualType T) {
  T = QualType(T->getBaseElementTypeUnsafe(), 0).getAtomicUnqualifiedType();
  return T->isFunctionPointerType() || T->isMemberFunctionPointerType() ||
         T->isFunctionReferenceType();
}

/// Whether its mangled name is the same in each file, or needed as it is.
static bool hasOwnName(const RecordDecl &Record) {
  const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  return Record.hasNameForLinkage() ||
         (Class && Class->hasDefinition() &&
          (Class->isLambda() || Class->isDynamicClass()));
}

Subject pointers::subjectOf(const RecordDecl &Record) {
  const auto *Outer = dyn_cast<RecordDecl>(Record.getLexicalParent());
  if (Outer && !hasOwnName(Record))
    return subjectOf(*Outer);
  return Record.getDefinition() ? Record.getDefinition()
                                : cast<RecordDecl>(Record.getCanonicalDecl());
}

Subject pointers::subjectOf(QualType T) {
  const Type *Element = T->getBaseElementTypeUnsafe();
  QualType Plain = QualType(Element, 0).getAtomicUnqualifiedType();
  if (const RecordDecl *Record = Plain->getAsRecordDecl())
    return subjectOf(*Record);
  return Plain.getCanonicalType().getTypePtr();
}

Subject pointers::subjectOf(const ValueDecl &Symbol) {
  return cast<ValueDecl>(Symbol.getCanonicalDecl());
}

std::string pointers::nameOf(const RecordDecl &Record) {
  if (const TypedefNameDecl *Alias = Record.getTypedefNameForAnonDecl())
    return Alias->getQualifiedNameAsString();
  if (Record.getIdentifier())
    return Record.getQualifiedNameAsString();
  const auto *Outer = dyn_cast<RecordDecl>(Record.getLexicalParent());
  return Outer ? nameOf(*Outer) : "";
}

/// By line markers, so that a preprocessed file has the same.
PresumedLoc Nodes::placeOf(const Decl &D) const {
  return Context.getSourceManager().getPresumedLoc(D.getLocation());
}

static StringRef fileOf(const PresumedLoc &Place) {
  return Place.isValid() ? llvm::sys::path::filename(Place.getFilename()) : "";
}

SmallVector<uint32_t, 1> Nodes::of(Subject S) {
  if (const auto *T = dyn_cast<const Type *>(S))
    return {Label.hashOfType(QualType(T, 0))};
  if (const auto *Record = dyn_cast<const RecordDecl *>(S)) {
    if (hasOwnName(*Record))
      return {Label.hashOfType(Context.getCanonicalTagType(Record))};
    PresumedLoc Place = placeOf(*Record);
    unsigned Line = Place.isValid() ? Place.getLine() : 0;
    return {hashOfName((fileOf(Place) + ":" + Twine(Line)).str())};
  }
  if (const auto *Private = cast<const ValueDecl *>(S);
      !Private->isExternallyVisible())
    return {hashOfName((fileOf(placeOf(*Private)) + ":").str() +
                       Private->getNameAsString())};
  // A later declaration may have added a label.
  const Decl *Symbol = cast<const ValueDecl *>(S)->getMostRecentDecl();
  if (!isa<CXXConstructorDecl, CXXDestructorDecl>(Symbol))
    return {hashOfName(Symbols.getName(Symbol))};
  return llvm::map_to_vector<1>(Symbols.getAllManglings(Symbol), hashOfName);
}

uint32_t Nodes::ofTable(StringRef Prefix, const CXXRecordDecl &Class) {
  return hashOfName(Prefix.str() +
                    Label.mangle(Context.getCanonicalTagType(&Class)));
}

uint32_t Nodes::ofHeader(const Decl &D) const {
  const SourceManager &Sources = Context.getSourceManager();
  if (Sources.isInMainFile(D.getLocation()))
    return 0;
  return hashOfName(("#" + fileOf(placeOf(D))).str());
}

uint64_t Nodes::siteFor(Subject S) {
  Checked.insert(S);
  return SITE_INFERRED | uint64_t(of(S).front()) << SITE_NODE_SHIFT;
}

std::string Nodes::describe(Subject S) const {
  if (const auto *Symbol = dyn_cast<const ValueDecl *>(S))
    return Symbol->getQualifiedNameAsString();
  PrintingPolicy Policy = Context.getPrintingPolicy();
  omitPlacesOfUnnamedTypes(Policy);
  Policy.SuppressTagKeyword = true;
  const auto *Record = dyn_cast<const RecordDecl *>(S);
  QualType T = Record ? QualType(Context.getCanonicalTagType(Record))
                      : QualType(cast<const Type *>(S), 0);
  // A mangled name refers back to its parts. Spelt out, it can grow
  // exponentially.
  constexpr size_t LongestSpelt = 100;
  std::string Mangled = Label.mangle(T);
  if (Mangled.size() <= LongestSpelt)
    return T.getAsString(Policy);
  return Record ? Record->getNameAsString() + "<...>" : Mangled;
}
