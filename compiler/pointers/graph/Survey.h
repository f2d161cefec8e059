// Collects one source file's part of the type graph.

#ifndef HAUBERK_POINTERS_GRAPH_SURVEY_H
#define HAUBERK_POINTERS_GRAPH_SURVEY_H

#include "pointers/graph/Untyped.h"

namespace hauberk::pointers {

class Survey {
public:
  Survey(clang::ASTContext &Context, Layouts &Layout)
      : Context(Context), Layout(Layout), Graph(Context, Layout.Node),
        Types(Context, Layout, Graph), Casts(Layout, Types, Graph) {}

  /// These must have no markers yet.
  void add(const clang::FunctionDecl &Function);
  void add(const clang::VarDecl &Variable);

  /// Once all checks are marked: a constant that carries the graph to the
  /// passes, for clang to emit.
  clang::VarDecl *finish();

private:
  /// What the parent does with an expression.
  enum class Use : uint8_t {
    Other,
    Load,
    Store,
    Argument,
    /// An offset that only serves to tell a size.
    Measure,
  };
  void visit(const clang::Stmt *S, Use How = Use::Other);
  void visitChildren(const clang::Stmt &S, Use How = Use::Other);
  void leave(const clang::Stmt &S, Use How);
  void name(const clang::Expr &E, const clang::ValueDecl &What, Use How);
  void set(const clang::ValueDecl &Place, const clang::Expr &Value);
  void binary(const clang::BinaryOperator &Operation, Use How);
  void conversion(const clang::CastExpr &Cast, Use How);
  void pun(const clang::Expr &Address, Use How);
  void call(const clang::CallExpr &Call);
  void initialisers(const clang::Expr &List,
                    llvm::ArrayRef<clang::Expr *> Parts,
                    const clang::FieldDecl *Member);
  void offset(const clang::FieldDecl *Field, Use How);

  clang::ASTContext &Context;
  Layouts &Layout;
  Draft Graph;
  Reach Types;
  Untyped Casts;
  const clang::FunctionDecl *Current = nullptr;
  llvm::DenseSet<Subject> Accessed, Made;
};

} // namespace hauberk::pointers

#endif
