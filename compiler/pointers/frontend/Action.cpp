// Decides when the syntax tree has markers: only while clang generates code.
//
// Sema must never see them, as it evaluates constexpr functions, and shares
// nodes between a template and its instances. Clang generates some definitions
// as soon as they are parsed, and the rest at the end of the file. So the first
// are marked just before and restored just after, and at the end all are
// marked.

#include "common/Frontend.h"
#include "common/Options.h"
#include "pointers/frontend/Rewriter.h"
#include "pointers/graph/Survey.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::pointers;

namespace {

/// The definitions under some declarations.
class Definitions {
public:
  explicit Definitions(bool OnlyEager) : OnlyEager(OnlyEager) {}
  void add(Decl *D);

  SmallVector<VarDecl *> Variables;
  SmallVector<FunctionDecl *> Functions;

private:
  template <typename Template> void addInstances(Decl *D) {
    if (auto *T = dyn_cast<Template>(D);
        T && !OnlyEager && T->isCanonicalDecl())
      for (auto *Instance : T->specializations())
        for (Decl *Declaration : Instance->redecls())
          add(Declaration);
  }
  bool isEmitted(const Decl &D) const {
    return D.getASTContext().DeclMustBeEmitted(&D);
  }

  const bool OnlyEager;
  llvm::DenseSet<Decl *> Seen;
};

class Marking : public ASTConsumer {
public:
  Marking(CompilerInstance &CI, IgnoreList Loaded)
      : CI(CI), List(std::move(Loaded)),
        Rewrite(CI.getASTContext(), List, options::Strict) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    markEager(ArrayRef(Group.begin(), Group.end()));
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override {
    markEager({Variable});
  }
  void HandleTranslationUnit(ASTContext &Context) override {
    IsOver = true;
    if (CI.getDiagnostics().hasErrorOccurred())
      return;
    Definitions Found(/*OnlyEager=*/false);
    Found.add(Context.getTranslationUnitDecl());
    Survey Graph(Context, Rewrite.layouts());
    for (VarDecl *Variable : Found.Variables)
      Graph.add(*Variable);
    for (FunctionDecl *Function : Found.Functions)
      Graph.add(*Function);
    mark(Found);
    CI.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Graph.finish()));
  }
  void restore() {
    if (!IsOver)
      Rewrite.undo();
  }

private:
  void markEager(ArrayRef<Decl *> Roots) {
    if (IsOver || CI.getDiagnostics().hasErrorOccurred())
      return;
    Definitions Found(/*OnlyEager=*/true);
    for (Decl *Root : Roots)
      Found.add(Root);
    mark(Found);
  }
  void mark(const Definitions &Found) {
    for (VarDecl *Variable : Found.Variables)
      if (Variable->getASTContext().getLangOpts().CPlusPlus)
        Variable->evaluateValue();
    for (VarDecl *Variable : Found.Variables)
      Rewrite.rewrite(*Variable);
    for (FunctionDecl *Function : Found.Functions)
      Rewrite.rewrite(*Function);
  }

  CompilerInstance &CI;
  bool IsOver = false;
  IgnoreList List;
  Rewriter Rewrite;
};

/// For the consumer that runs after clang's.
Marking *Current;

struct Restoring : ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef) override {
    Current->restore();
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *) override {
    Current->restore();
  }
};

} // namespace

void Definitions::add(Decl *D) {
  if (!D || D->isInvalidDecl())
    return;
  if (auto *Friend = dyn_cast<FriendDecl>(D))
    return add(Friend->getFriendDecl());
  if (!isa<DeclContext, VarDecl, TemplateDecl>(D) || !Seen.insert(D).second)
    return;
  addInstances<FunctionTemplateDecl>(D);
  addInstances<ClassTemplateDecl>(D);
  addInstances<VarTemplateDecl>(D);

  if (auto *Variable = dyn_cast<VarDecl>(D)) {
    if (Variable->isFileVarDecl() && Variable->getInit() &&
        !Variable->isTemplated() &&
        (isEmitted(*Variable) || (!OnlyEager && (Variable->isReferenced() ||
                                                 !Variable->isConstexpr()))))
      Variables.push_back(Variable);
    return;
  }
  auto *Scope = dyn_cast<DeclContext>(D);
  if (!Scope || Scope->isDependentContext())
    return;
  if (auto *Function = dyn_cast<FunctionDecl>(D)) {
    if (!Function->doesThisDeclarationHaveABody())
      return;
    // An alias or a vtable may refer to a function that counts as unused.
    bool MayBeNeeded = Function->isUsed() || !Function->isInlined() ||
                       (isa<CXXMethodDecl>(Function) &&
                        cast<CXXMethodDecl>(Function)->isVirtual());
    if (!Function->isImmediateFunction() &&
        ((!OnlyEager && MayBeNeeded) || isEmitted(*Function)))
      Functions.push_back(Function);
  }
  for (Decl *Inner : Scope->decls())
    add(Inner);
}

static Consumer startMarking(CompilerInstance &CI) {
  Current = nullptr;
  if (!options::asksFor(Pointers) || options::Lint || !generatesCode(CI))
    return nullptr;
  // Mark.cpp reads the lists too, and reports what is wrong with them.
  auto List = llvm::expectedToOptional(IgnoreList::load(options::IgnoreLists));
  auto Made =
      std::make_unique<Marking>(CI, List ? std::move(*List) : IgnoreList());
  Current = Made.get();
  return Made;
}

static Consumer startRestoring(CompilerInstance &) {
  return Current ? std::make_unique<Restoring>() : nullptr;
}

static const FrontendStep<startMarking> MarkingEntry("hauberk-mark-pointers",
                                                     "Marks code pointers");
static const FrontendStep<startRestoring, /*IsAfterClang=*/true>
    RestoringEntry("hauberk-unmark-pointers", "Removes those marks");
