// Turns back into warnings the errors of C that gcc 12 only warns of.
//
// A configure script takes any error for "no". An old probe with a sloppy
// pointer type would thus give another answer than under gcc, and the build
// would go on with it, silently. Flags cannot mend that: -Wno-error=GROUP also
// outlasts -Werror, and a group holds other warnings, and those of C++.

#include "common/Frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/DiagnosticSema.h"

using namespace clang;

/// ISO C forbids these, so -pedantic-errors makes them errors in gcc too.
static constexpr diag::kind Extensions[] = {
    diag::ext_implicit_function_decl_c99,
    diag::ext_implicit_lib_function_decl_c99,
    diag::ext_missing_type_specifier,
    diag::ext_param_not_declared,
    diag::ext_return_has_expr,
    diag::ext_return_missing_expr,
    diag::ext_typecheck_convert_incompatible_function_pointer,
    diag::ext_typecheck_convert_incompatible_pointer,
    diag::ext_typecheck_convert_int_pointer,
    diag::ext_typecheck_convert_pointer_int,
    diag::warn_builtin_unknown,
};

static constexpr diag::kind Suspicions[] = {
    diag::warn_atomic_member_access,
    diag::warn_consecutive_comparison,
    diag::warn_invalid_asm_cast_lvalue,
    diag::warn_return_missing_expr,
};

/// Changes the defaults, and then applies the build's -W flags once more.
static void relax(CompilerInstance &CI) {
  DiagnosticsEngine &Diags = CI.getDiagnostics();
  DiagnosticOptions Options = CI.getDiagnosticOpts();
  SmallVector<diag::kind> Relaxed(std::begin(Suspicions), std::end(Suspicions));
  if (!Options.PedanticErrors || Options.IgnoreWarnings)
    llvm::append_range(Relaxed, Extensions);
  for (diag::kind Kind : Relaxed) {
    // Clang does not let an error become a warning in one step.
    Diags.setSeverity(Kind, diag::Severity::Ignored, {});
    if (!Options.IgnoreWarnings)
      Diags.setSeverity(Kind, diag::Severity::Warning, {});
  }
  if (Options.IgnoreWarnings)
    return;
  Options.DiagnosticSuppressionMappingsFile.clear();
  ProcessWarningOptions(Diags, Options, CI.getVirtualFileSystem(),
                        /*ReportDiags=*/false);
}

static bool rejectsUndeclared(const CompilerInstance &CI) {
  return CI.getDiagnostics().getDiagnosticLevel(
             diag::ext_implicit_lib_function_decl_c99, {}) >=
         DiagnosticsEngine::Error;
}

namespace {

/// In gcc, only a call declares a function. Clang declares one of libc's at any
/// mention, with the same diagnostic. autoconf's probe for a declaration is
/// `(void) strchr;`, so that must stay an error.
struct RejectMentions : ASTConsumer, ConstDynamicRecursiveASTVisitor {
  static const FunctionDecl *undeclared(const Decl *D) {
    const auto *Function = dyn_cast_or_null<FunctionDecl>(D);
    bool IsUndeclared =
        Function && Function->isImplicit() && Function->isReferenced() &&
        Function->getBuiltinID() &&
        Function->getASTContext().BuiltinInfo.isPredefinedLibFunction(
            Function->getBuiltinID());
    return IsUndeclared ? Function : nullptr;
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (llvm::any_of(Context.getTranslationUnitDecl()->noload_decls(),
                     undeclared))
      TraverseAST(Context);
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    if (const auto *Name =
            dyn_cast<DeclRefExpr>(Call->getCallee()->IgnoreImpCasts()))
      Called.insert(Name->getDecl());
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *Name) override {
    const FunctionDecl *Function = undeclared(Name->getDecl());
    if (Function && Function->getLocation() == Name->getLocation() &&
        !Called.contains(Function))
      Function->getASTContext().getDiagnostics().Report(
          Name->getLocation(), diag::err_undeclared_var_use)
          << Function->getDeclName() << Name->getSourceRange();
    return true;
  }

  llvm::DenseSet<const Decl *> Called;
};

} // namespace

static hauberk::Consumer relaxErrors(CompilerInstance &CI) {
  if (CI.getLangOpts().CPlusPlus || CI.getLangOpts().ObjC)
    return nullptr;
  bool Rejected = CI.getLangOpts().C99 && rejectsUndeclared(CI);
  relax(CI);
  if (!Rejected || rejectsUndeclared(CI))
    return nullptr;
  return std::make_unique<RejectMentions>();
}

static const hauberk::FrontendStep<relaxErrors>
    WarningsEntry("hauberk-warnings",
                  "Keeps gcc's warnings of C from being errors");
