#include "library/Declarations.h"

#include "library/Models.h"
#include "library/Table.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::library;

Shape::Kind library::kindOf(QualType T) {
  if (T->hasPointerRepresentation() || T->isArrayType() || T->isFunctionType())
    return Shape::Pointer;
  return T->isIntegralOrEnumerationType() ? Shape::Integer : Shape::Other;
}

static bool hasPlainSymbol(const FunctionDecl &F) {
  return F.getIdentifier() && !F.hasAttr<OverloadableAttr>() &&
         (!F.getASTContext().getLangOpts().CPlusPlus || F.isExternC() ||
          F.getBuiltinID());
}

bool library::isFortifiedOverload(const FunctionDecl &F) {
  return F.getIdentifier() && F.hasAttr<OverloadableAttr>() &&
         llvm::any_of(F.parameters(),
                      [](const ParmVarDecl *Parameter) {
                        return Parameter->hasAttr<PassObjectSizeAttr>();
                      }) &&
         F.getASTContext().getSourceManager().isInSystemHeader(F.getLocation());
}

std::string library::symbolOf(const FunctionDecl &F) {
  if (const auto *Label = F.getMostRecentDecl()->getAttr<AsmLabelAttr>())
    return Label->getLabel().str();
  if (!hasPlainSymbol(F))
    return ASTNameGenerator(F.getASTContext()).getName(&F);
  StringRef Name = F.getName();
  if (F.getBuiltinID())
    Name.consume_front("__builtin_");
  return Name.str();
}

/// The last part of each C++ name in the tables, which spares most functions
/// the work of naming them in full.
static const llvm::StringSet<> &lastNames() {
  static const llvm::StringSet<> Names = [] {
    llvm::StringSet<> All;
    for (const Table *Lines : {&shipped(), &userFiles().Lines}) {
      for (StringRef Name : Lines->names()) {
        llvm::ItaniumPartialDemangler Parts;
        std::string Symbol = Name.str();
        if (Name.starts_with("_Z") && !Parts.partialDemangle(Symbol.c_str())) {
          std::unique_ptr<char, decltype(&free)> Last(
              Parts.getFunctionBaseName(nullptr, nullptr), free);
          All.insert(Last ? Last.get() : "");
        } else if (Lines != &shipped()) {
          All.insert(Name.substr(Name.rfind(':') + 1));
        }
      }
    }
    return All;
  }();
  return Names;
}

/// With no template arguments, and no namespaces that a caller need not write.
static std::string qualifiedName(const FunctionDecl &F) {
  std::string Name = F.getNameAsString();
  for (const DeclContext *Scope = F.getParent(); Scope;
       Scope = Scope->getParent())
    if (const auto *Named = dyn_cast<NamedDecl>(Scope);
        Named && Named->getIdentifier() && !Scope->isInlineNamespace())
      Name.insert(0, Named->getName().str() + "::");
  return Name;
}

static bool declares(ASTContext &Context, StringRef Name) {
  return !Context.getTranslationUnitDecl()
              ->lookup(&Context.Idents.get(Name))
              .empty();
}

/// Of the lines for an overloaded name, each holds for its own parameters.
static bool suits(const Model &Line, const FunctionDecl &F) {
  Shape Declared{kindOf(F.getReturnType()), {}};
  for (const ParmVarDecl *Parameter : F.parameters())
    Declared.Arguments.push_back(kindOf(Parameter->getType()));
  return Line.fits(Declared);
}

Match library::modelOf(const FunctionDecl &F) {
  // The call in its body makes the block, if it allocates one.
  if (isFortifiedOverload(F))
    if (const Model *Line = libcModel(F.getName()); Line && !Line->source())
      return {Line, /*BySymbol=*/false};
  bool IsPlain = hasPlainSymbol(F);
  if (F.isTemplated() || isa<CXXDeductionGuideDecl>(F) ||
      (!IsPlain && !lastNames().contains(F.getNameAsString())))
    return {};
  auto Holds = [&](const Model &Line) {
    return Line.Witness.empty() || declares(F.getASTContext(), Line.Witness);
  };
  std::string Symbol = symbolOf(F);
  Match Best;
  for (const Model &Line : userFiles().Lines[Symbol])
    if (!Best.Known && Holds(Line))
      Best = {&Line, /*BySymbol=*/true};
  if (std::string Name = IsPlain ? F.getNameAsString() : qualifiedName(F);
      Name != Symbol) {
    ArrayRef<Model> Lines = userFiles().Lines[Name];
    const Model *Found = llvm::find_if(Lines, [&](const Model &Line) {
      return Holds(Line) && suits(Line, F);
    });
    // A line that suits no overload is kept, so that its calls draw a warning.
    if (Found == Lines.end())
      Found = llvm::find_if(Lines, Holds);
    if (Found != Lines.end() && (!Best.Known || Best.Known->Rank < Found->Rank))
      Best = {Found, /*BySymbol=*/false};
  }
  for (const Model &Line : shipped()[Symbol])
    if (!Best.Known && Holds(Line) &&
        (F.isExternallyVisible() || !Line.Witness.empty()))
      Best = {&Line, /*BySymbol=*/true};
  return Best;
}
