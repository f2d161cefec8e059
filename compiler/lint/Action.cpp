// The front-end action behind `hauberk lint`. It walks the file twice: once to
// learn where untyped pointers come from, and once to run the checks. Each
// finding is a line of JSON on standard output, for crates/lint to read.

#include "common/Frontend.h"
#include "common/Options.h"
#include "library/Calls.h"
#include "lint/Loops.h"
#include "pointers/graph/Survey.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::lint;

namespace {

/// Walks the program's own code that can run: the instances of templates, but
/// neither their patterns nor system headers.
class Walk : public ConstDynamicRecursiveASTVisitor {
  using Base = ConstDynamicRecursiveASTVisitor;

public:
  Walk() { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(const Decl *D) override {
    if (!isa_and_nonnull<FunctionDecl, VarDecl, FieldDecl>(D))
      return Base::TraverseDecl(D);
    const SourceManager &Sources = D->getASTContext().getSourceManager();
    if (D->isTemplated() ||
        Sources.isInSystemHeader(Sources.getExpansionLoc(D->getLocation())))
      return true;
    llvm::SaveAndRestore Outer(
        Function, isa<FunctionDecl>(D) ? cast<FunctionDecl>(D) : Function);
    return Base::TraverseDecl(D);
  }
  bool TraverseLambdaExpr(const LambdaExpr *Lambda) override {
    for (const Expr *Capture : Lambda->capture_inits())
      TraverseStmt(Capture);
    if (const auto *Generic = Lambda->getDependentCallOperator())
      return TraverseDecl(Generic);
    llvm::SaveAndRestore<const FunctionDecl *> Outer(Function,
                                                     Lambda->getCallOperator());
    return TraverseStmt(Lambda->getBody());
  }
  /// Only the semantic form of a list has the implicit casts.
  bool TraverseInitListExpr(const InitListExpr *List) override {
    if (!List->isSemanticForm())
      List = List->getSemanticForm();
    VisitInitListExpr(List);
    for (const Expr *Part : List->inits())
      TraverseStmt(Part);
    return true;
  }
  bool TraverseStmt(const Stmt *S) override {
    const auto *E = dyn_cast_or_null<Expr>(S);
    if (E && (E->isInstantiationDependent() ||
              isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(E)))
      return true;
    return Base::TraverseStmt(S);
  }
  bool TraverseTypeLoc(TypeLoc, bool) override { return true; }

protected:
  const FunctionDecl *Function = nullptr;
};

class Learning : public Walk {
public:
  Learning(Origins &Flow, pointers::Survey &Graph) : Flow(Flow), Graph(Graph) {}

  bool VisitFunctionDecl(const FunctionDecl *Definition) override {
    if (Definition->doesThisDeclarationHaveABody())
      Graph.add(*Definition);
    return true;
  }
  bool VisitVarDecl(const VarDecl *Variable) override {
    if (Variable->isFileVarDecl() && Variable->hasInit())
      Graph.add(*Variable);
    Flow.add(Variable, Variable->getInit());
    return true;
  }
  bool VisitBinaryOperator(const BinaryOperator *Binary) override {
    if (Binary->getOpcode() == BO_Assign)
      Flow.add(Origins::holderOf(*Binary->getLHS()), Binary->getRHS());
    return true;
  }
  bool VisitInitListExpr(const InitListExpr *List) override {
    const RecordDecl *Record = List->getType()->getAsRecordDecl();
    if (!Record || Record->isUnion() || List->isTransparent())
      return true;
    const auto *Class = dyn_cast<CXXRecordDecl>(Record);
    unsigned Index = Class ? Class->getNumBases() : 0;
    for (const FieldDecl *Field : Record->fields())
      if (!Field->isUnnamedBitField() && Index < List->getNumInits())
        Flow.add(Field, List->getInit(Index++));
    return true;
  }
  bool VisitCXXConstructorDecl(const CXXConstructorDecl *Builder) override {
    for (const CXXCtorInitializer *Init : Builder->inits())
      Flow.add(Init->getMember(), Init->getInit());
    return true;
  }
  bool VisitCallExpr(const CallExpr *Call) override {
    // The caller of a function with such a model carries the tags itself.
    if (library::ModelledCall(*Call).move())
      return true;
    const FunctionDecl *Callee = Call->getDirectCallee();
    bool ObjectComesFirst = isa<CXXOperatorCallExpr>(Call) &&
                            isa_and_nonnull<CXXMethodDecl>(Callee);
    Flow.addArguments(Callee, ArrayRef(Call->getArgs(), Call->getNumArgs())
                                  .drop_front(ObjectComesFirst));
    return true;
  }
  bool VisitCXXConstructExpr(const CXXConstructExpr *Call) override {
    Flow.addArguments(Call->getConstructor(),
                      {Call->getArgs(), Call->getNumArgs()});
    return true;
  }
  bool VisitReturnStmt(const ReturnStmt *Return) override {
    Flow.add(Function, Return->getRetValue());
    return true;
  }

private:
  Origins &Flow;
  pointers::Survey &Graph;
};

class Checking : public Walk {
public:
  Checking(Checks &Check, Loops &Copies) : Check(Check), Copies(Copies) {}

  bool dataTraverseStmtPre(const Stmt *S) override {
    Copies.enter(*S);
    return true;
  }
  bool dataTraverseStmtPost(const Stmt *S) override {
    Copies.leave(*S);
    return true;
  }
  bool VisitVarDecl(const VarDecl *Variable) override {
    Copies.initialise(*Variable);
    return true;
  }
  bool VisitCastExpr(const CastExpr *Cast) override {
    if (!Settled.contains(Cast))
      Check.cast(*Cast);
    settle(Cast);
    return true;
  }
  bool VisitBinaryOperator(const BinaryOperator *Binary) override {
    // What is compared or hashed never becomes a pointer again.
    if (Binary->isComparisonOp() || Binary->isLogicalOp() ||
        Binary->isMultiplicativeOp() || Binary->getOpcode() == BO_Shr ||
        Binary->getOpcode() == BO_And) {
      settle(Binary->getLHS());
      settle(Binary->getRHS());
    }
    if (Binary->getOpcode() == BO_Assign)
      Check.punnedStore(*Binary);
    if (Binary->isAssignmentOp())
      Copies.assign(*Binary);
    return true;
  }
  bool VisitUnaryOperator(const UnaryOperator *Unary) override {
    if (Unary->getOpcode() == UO_LNot)
      settle(Unary->getSubExpr());
    return true;
  }
  bool VisitCallExpr(const CallExpr *Call) override {
    // Nor does what is printed or looked up.
    const FunctionDecl *Callee = Call->getDirectCallee();
    StringRef Name = libraryCallee(*Call);
    if ((Callee && Callee->hasAttr<FormatAttr>()) || Name.ends_with("printf") ||
        Name == "syslog" || Name.starts_with("dladdr"))
      for (const Expr *Argument : Call->arguments())
        settle(Argument);
    Check.copyCall(*Call);
    Copies.call(*Call);
    return true;
  }

private:
  /// Keeps a chain of casts from being checked, or from being checked again.
  void settle(const Expr *E) {
    while (const auto *Cast = dyn_cast<CastExpr>(E->IgnoreParens())) {
      Settled.insert(Cast);
      E = Cast->getSubExpr();
    }
  }

  Checks &Check;
  Loops &Copies;
  llvm::DenseSet<const CastExpr *> Settled;
};

} // namespace

/// Ends the survey. Gives the nodes that are open in every process, and the
/// pairs of which the second is open if the first is. A loop that moves those
/// needs no remedy.
static llvm::json::Value describeOpening(pointers::Survey &Survey) {
  llvm::json::Array Open(
      ArrayRef<uint32_t>{NODE_UNTYPED, NODE_SENT, NODE_SHARED_MEMORY}),
      Spreads;
  StringRef Text = cast<StringLiteral>(Survey.finish()->getInit())->getString();
  for (const auto &E : pointers::TypeGraph::decode(Text).Edges)
    if (E.Kind == ROW_MOVES || E.Kind == ROW_EXTENDED_BY)
      Spreads.push_back(llvm::json::Array{E.From, E.To});
  return llvm::json::Object{{"open", std::move(Open)},
                            {"spreads", std::move(Spreads)}};
}

static void print(const Finding &Found, const SourceManager &Sources) {
  auto [File, Offset] =
      Sources.getDecomposedLoc(Sources.getFileLoc(Found.Where));
  OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File);
  if (!Entry)
    return;
  unsigned Column = Sources.getColumnNumber(File, Offset);
  StringRef Before =
      Sources.getBufferData(File).slice(Offset + 1 - Column, Offset);
  llvm::outs() << llvm::json::Value(llvm::json::Object{
                      {"id", Found.Id},
                      {"file", jsonText(Entry->getName())},
                      {"line", Sources.getLineNumber(File, Offset)},
                      {"column", Column},
                      {"before", jsonText(Before)},
                      {"message", jsonText(Found.Message)},
                      {"feed", Found.Feed}})
               << '\n';
}

namespace {

struct Linting : ASTConsumer {
  void HandleTranslationUnit(ASTContext &Context) override {
    DiagnosticsEngine &Errors = Context.getDiagnostics();
    if (Errors.hasErrorOccurred())
      return;
    Expected<IgnoreList> List = IgnoreList::load(options::IgnoreLists);
    if (!List) {
      Errors.Report(Errors.getCustomDiagID(DiagnosticsEngine::Error,
                                           "hauberk: ignore list %0"))
          << toString(List.takeError());
      return;
    }
    Origins Flow(Context);
    Checks Check(Context, *List, options::Strict, Flow);
    pointers::Survey Graph(Context, Check.Layout);
    Learning(Flow, Graph).TraverseAST(Context);
    Loops Copies(Context, Check, Flow);
    Checking(Check, Copies).TraverseAST(Context);
    llvm::outs() << describeOpening(Graph) << '\n';
    for (const Finding &Found : Check.Findings)
      print(Found, Context.getSourceManager());
    llvm::outs().flush();
  }
};

} // namespace

static Consumer lintFile(CompilerInstance &) {
  return options::Lint ? std::make_unique<Linting>() : nullptr;
}

static const FrontendStep<lintFile, /*IsAfterClang=*/true>
    LintEntry("hauberk-lint", "Finds where code pointers lose their types");
