// Loops that copy or swap memory as bytes or words, and what reaches them.
//
// The loop is often in a helper, and its caller in another file. So each file
// only tells where the bytes of its objects and of its functions' parameters
// go: into a loop, or to a function that is defined elsewhere. crates/lint
// joins these *feeds*, and leaves out the types that are open anyway.

#ifndef HAUBERK_LINT_LOOPS_H
#define HAUBERK_LINT_LOOPS_H

#include "lint/Checks.h"

#include "clang/AST/Mangle.h"

#include <set>

namespace hauberk::lint {

class Loops {
public:
  Loops(clang::ASTContext &Context, Checks &Check, const Origins &Flow)
      : Context(Context), Check(Check), Flow(Flow), Symbols(Context) {}

  /// These are called in the order of the source.
  void enter(const clang::Stmt &S);
  void leave(const clang::Stmt &S);
  void initialise(const clang::VarDecl &Variable);
  void assign(const clang::BinaryOperator &Assign);
  void call(const clang::CallExpr &Call);

private:
  struct Loop {
    const clang::Stmt *Whole;
    /// Of its first copy, where all of them are reported.
    clang::SourceLocation Where = {};
    /// The pointers of each `*a ^= *b`.
    std::set<std::pair<const clang::Decl *, const clang::Decl *>> Xors = {};
  };

  const clang::Expr *loadedFrom(const clang::Expr &Value) const;
  bool looksAt(const clang::Stmt *S, const clang::Decl *Pointer,
               bool InCondition) const;
  void step(const clang::Expr &Where, const clang::Expr *To,
            const clang::Expr *From, clang::QualType Unit);
  bool feed(clang::SourceLocation Where, std::string Message,
            llvm::StringRef Sink, llvm::ArrayRef<const clang::Expr *> Pointers);
  llvm::json::Value describe(const clang::Expr &Pointer);
  std::string portOf(const clang::FunctionDecl &Function, unsigned Parameter);

  clang::ASTContext &Context;
  Checks &Check;
  const Origins &Flow;
  clang::ASTNameGenerator Symbols;
  llvm::SmallVector<Loop> Nest;
  /// The pointer through which each local was last loaded.
  llvm::DenseMap<const clang::Decl *, const clang::Expr *> Temporaries;
};

} // namespace hauberk::lint

#endif
