// Where the value of an untyped pointer comes from, within one file.
//
// It knows neither order nor call sites: a variable, parameter or field may
// hold whatever the file gives it anywhere.

#ifndef HAUBERK_LINT_ORIGINS_H
#define HAUBERK_LINT_ORIGINS_H

#include "clang/AST/Expr.h"

namespace hauberk::lint {

class Origins {
public:
  using Test = llvm::function_ref<bool(const clang::Expr &)>;

  explicit Origins(const clang::ASTContext &Context) : Context(Context) {}

  /// `Holder` gets this value. A function holds its results.
  void add(const clang::ValueDecl *Holder, const clang::Expr *Value);
  void addArguments(const clang::FunctionDecl *Callee,
                    llvm::ArrayRef<const clang::Expr *> Arguments);

  /// The nearest expression that passes the test, among those that `Value` may
  /// have come from.
  const clang::Expr *find(const clang::Expr &Value, Test Passes) const;

  /// Where a walk goes on: to what the expression came from, to the other
  /// expressions, or nowhere.
  enum class Next : uint8_t { Deeper, Others, Stop };
  /// Visits all those expressions, the nearest first. `InCallee` says that the
  /// way there led through a function's result.
  void walk(
      const clang::Expr &Value,
      llvm::function_ref<Next(const clang::Expr &, bool InCallee)> Visit) const;

  /// A pointer to a record says what it points to, so it is not followed.
  static bool isUntyped(clang::QualType T);
  /// The variable or field that an expression names.
  static const clang::ValueDecl *holderOf(const clang::Expr &E);

private:
  using Expressions = llvm::SmallVector<const clang::Expr *, 2>;

  Expressions operandsOf(const clang::Expr &E) const;
  bool isPayload(const clang::Expr &Pointer) const;
  bool leavesTheObject(const clang::Expr &Pointer,
                       const clang::Expr &Offset) const;

  const clang::ASTContext &Context;
  llvm::DenseMap<const clang::Decl *, Expressions> Values;
};

} // namespace hauberk::lint

#endif
