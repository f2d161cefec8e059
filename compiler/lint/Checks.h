// The checks of `hauberk lint` (docs/lint.md). They say what happens where;
// crates/lint knows when each id matters, and its remedy.

#ifndef HAUBERK_LINT_CHECKS_H
#define HAUBERK_LINT_CHECKS_H

#include "lint/Origins.h"
#include "pointers/frontend/Layouts.h"

namespace hauberk::lint {

struct Finding {
  llvm::StringRef Id;
  clang::SourceLocation Where;
  std::string Message;
  /// The ignore-list entries that would allow it.
  std::vector<std::string> Entries = {};
};

class Checks {
public:
  Checks(clang::ASTContext &Context, const IgnoreList &List, bool Strict,
         const Origins &Flow)
      : Context(Context), Layout(Context, List, Strict), Flow(Flow) {}

  /// For the outermost of a chain of casts.
  void cast(const clang::CastExpr &Cast);
  /// For `*(void **)&slot = data`.
  void punnedStore(const clang::BinaryOperator &Assign);
  void copyCall(const clang::CallExpr &Call);
  /// For an assignment in a loop. Tells whether it is a finding.
  bool copyStep(const clang::BinaryOperator &Assign);

  std::vector<Finding> Findings;

private:
  void functionCast(const clang::CastExpr &Cast, clang::QualType From);
  void slotCast(const clang::CastExpr &Cast, clang::QualType From);
  void fromData(const clang::Expr &Where, const clang::Expr &Data,
                clang::QualType To);
  bool pointsToCodePointers(const clang::Expr &Pointer);
  const clang::Expr *typedOrigin(const clang::Expr &Pointer);
  pointers::Slots slotsBehind(const clang::Expr &Pointer);
  std::string quoted(clang::QualType T) const {
    return "'" +
           T.getUnqualifiedType().getAsString(Context.getPrintingPolicy()) +
           "'";
  }

  clang::ASTContext &Context;
  pointers::Layouts Layout;
  const Origins &Flow;
};

/// The name of the C function or builtin that `E` calls, without the
/// decorations of builtins and FORTIFY. Empty for anything else.
llvm::StringRef libraryCallee(const clang::Expr &E);

} // namespace hauberk::lint

#endif
