// The checks of `hauberk lint` (docs/lint.md). They say what happens where;
// crates/lint knows when each id matters, and its remedy.

#ifndef HAUBERK_LINT_CHECKS_H
#define HAUBERK_LINT_CHECKS_H

#include "common/TextFile.h"
#include "lint/Origins.h"
#include "pointers/frontend/Layouts.h"

#include "llvm/Support/JSON.h"

namespace hauberk::lint {

struct Finding {
  llvm::StringRef Id;
  clang::SourceLocation Where;
  std::string Message;
  /// Makes it only a part of a finding: see Loops.h.
  llvm::json::Value Feed = nullptr;
};

class Checks {
public:
  Checks(clang::ASTContext &Context, const IgnoreList &List, bool Strict,
         const Origins &Flow)
      : Layout(Context, List, Strict), Context(Context), Flow(Flow) {}

  /// For the outermost of a chain of casts.
  void cast(const clang::CastExpr &Cast);
  /// For `*(void **)&slot = data`.
  void punnedStore(const clang::BinaryOperator &Assign);
  void copyCall(const clang::CallExpr &Call);

  bool pointsToCodePointers(const clang::Expr &Pointer);
  pointers::Slots slotsBehind(const clang::Expr &Pointer);
  /// False if the ignore list names it, or a system's library fills it in.
  bool needsTag(const pointers::Slot &S);
  std::string quoted(clang::QualType T) const {
    return "'" +
           T.getUnqualifiedType().getAsString(Context.getPrintingPolicy()) +
           "'";
  }

  std::vector<Finding> Findings;
  pointers::Layouts Layout;

private:
  void functionCast(const clang::CastExpr &Cast, clang::QualType From);
  void slotCast(const clang::CastExpr &Cast, clang::QualType From);
  void fromData(const clang::Expr &Where, const clang::Expr &Data,
                clang::QualType To);
  const clang::Expr *typedOrigin(const clang::Expr &Pointer);

  clang::ASTContext &Context;
  const Origins &Flow;
};

/// The name of the C function or builtin that `E` calls, without the
/// decorations of builtins and FORTIFY. Empty for anything else.
llvm::StringRef libraryCallee(const clang::Expr &E);

} // namespace hauberk::lint

#endif
