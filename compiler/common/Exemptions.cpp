// The exemptions that only the front end can see: the no_hauberk attribute, and
// ignore-list entries for the file that a function is written in.

#include "common/Annotations.h"
#include "common/Frontend.h"
#include "common/IgnoreList.h"
#include "common/Options.h"

#include "clang/AST/Attr.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace hauberk;

static void annotate(Decl &D, StringRef Prefix, Protections Set) {
  if (Set)
    D.addAttr(AnnotateAttr::CreateImplicit(
        D.getASTContext(), (Prefix + Twine(Set)).str(), nullptr, 0));
}

namespace {

struct NoHauberkAttribute : ParsedAttrInfo {
  NoHauberkAttribute() {
    static constexpr Spelling Names[] = {
        {ParsedAttr::AS_GNU, "no_hauberk"},
        {ParsedAttr::AS_C23, "hauberk::no_hauberk"},
        {ParsedAttr::AS_CXX11, "hauberk::no_hauberk"}};
    Spellings = Names;
    NumArgs = 1;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &Attr) const override {
    StringRef List;
    if (!S.checkStringLiteralArgumentAttr(Attr, 0, List))
      return AttributeNotApplied;
    Protections Set = parseProtections(List).value_or(0);
    if (isa<FunctionDecl>(D) && Set && !(Set & Baseline)) {
      annotate(*D, ExemptByAttributeAnnotation, Set);
      return AttributeApplied;
    }
    S.Diag(Attr.getLoc(),
           S.getDiagnostics().getCustomDiagID(
               DiagnosticsEngine::Error,
               "no_hauberk applies to a function, and takes protections "
               "other than baseline: write no_hauberk(\"returns\")"));
    return AttributeNotApplied;
  }
};

class SourceFileExemptions : public DeclarationVisitor {
public:
  explicit SourceFileExemptions(IgnoreList List) : List(std::move(List)) {}

private:
  bool VisitFunctionDecl(FunctionDecl *F) override {
    if (!F->doesThisDeclarationHaveABody() || F->isDependentContext())
      return true;
    const SourceManager &Sources = F->getASTContext().getSourceManager();
    PresumedLoc Place = Sources.getPresumedLoc(F->getLocation());
    if (Place.isInvalid())
      return true;
    IgnoreList::Verdict Found = List.find("src", {Place.getFilename()});
    annotate(*F, ExemptByListAnnotation, Found.Exempt);
    annotate(*F, ProtectByListAnnotation, Found.Protect);
    return true;
  }

  IgnoreList List;
};

} // namespace

static Consumer applySourceEntries(CompilerInstance &) {
  // Mark.cpp reads the lists too, and reports what is wrong with them.
  auto List = expectedToOptional(IgnoreList::load(options::IgnoreLists));
  if (!List || List->empty())
    return nullptr;
  return std::make_unique<SourceFileExemptions>(std::move(*List));
}

static const ParsedAttrInfoRegistry::Add<NoHauberkAttribute>
    AttributeEntry("no_hauberk", "Exempts a function from protections");
static const FrontendStep<applySourceEntries>
    ActionEntry("hauberk-exemptions", "Applies an ignore list's src: entries");
