// Tells the IR passes of the models that only the source can tie to a symbol:
// those with a C++ name, those under `where`, those from alloc_size, and those
// of FORTIFY's overloads. At the end of the file it writes a line for each such
// function, by its symbol, into a variable that Models.cpp takes out again.

#include "common/Frontend.h"
#include "common/Options.h"
#include "library/Declarations.h"
#include "library/Models.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::library;

/// In the IR, a parameter with pass_object_size is followed by that size.
static std::string withObjectSizes(const FunctionDecl &F, StringRef Text) {
  auto [List, Effects] = Text.split(')');
  SmallVector<StringRef> Given, All;
  List.split(Given, ',');
  for (auto [Index, Name] : enumerate(Given)) {
    All.push_back(Name);
    if (Index < F.getNumParams() && Name.trim() != "..." &&
        F.getParamDecl(Index)->hasAttr<PassObjectSizeAttr>())
      All.push_back("_");
  }
  return llvm::join(All, ",") + ")" + Effects.str();
}

namespace {

class Binder : public ASTConsumer, DynamicRecursiveASTVisitor {
public:
  explicit Binder(CompilerInstance &Compiler) : Compiler(Compiler) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (Context.getDiagnostics().hasErrorOccurred())
      return;
    TraverseAST(Context);
    for (bool IsUsers : {false, true})
      if (!Lines[IsUsers].empty())
        Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(createCarrier(
            Context, BoundVariable[IsUsers], "version 1\n" + Lines[IsUsers])));
  }

private:
  /// To look for declarations in every body is worth its time only for the
  /// user's own lines.
  bool TraverseStmt(Stmt *S) override {
    return userFiles().Lines.empty() ||
           DynamicRecursiveASTVisitor::TraverseStmt(S);
  }

  bool VisitFunctionDecl(FunctionDecl *F) override {
    if (!(F->isReferenced() || F->isDefined()) ||
        !Seen.insert(F->getCanonicalDecl()).second)
      return true;
    auto [Known, BySymbol] = modelOf(*F);
    std::optional<std::string> Text;
    if (!Known)
      Text = modelFromAllocSize(*F->getMostRecentDecl());
    else if (!BySymbol || !Known->Witness.empty())
      Text = Known->Text;
    const auto *Method = dyn_cast<CXXMethodDecl>(F);
    bool AddsThis =
        !BySymbol && Method && Method->isImplicitObjectMemberFunction();
    if (Text)
      Lines[Known && Known->IsUsers] += symbolOf(*F) +
                                        (AddsThis ? "(_, " : "(") +
                                        withObjectSizes(*F, *Text) + "\n";
    return true;
  }

  CompilerInstance &Compiler;
  llvm::DenseSet<const Decl *> Seen;
  /// The shipped ones, and the user's.
  std::string Lines[2];
};

} // namespace

static Consumer bindModels(CompilerInstance &CI) {
  if (!options::asksFor(Zero | Pointers) || !generatesCode(CI))
    return nullptr;
  return std::make_unique<Binder>(CI);
}

static const FrontendStep<bindModels> BindEntry("hauberk-bind-models",
                                                "Ties models to symbols");
