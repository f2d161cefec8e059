// Questions about the types and expressions of untyped pointers.

#ifndef HAUBERK_POINTERS_GRAPH_SYNTAX_H
#define HAUBERK_POINTERS_GRAPH_SYNTAX_H

#include "pointers/graph/Flows.h"

#include "clang/AST/Expr.h"

namespace hauberk::pointers {

/// The operand, if `E` is this operation. Else null.
const clang::Expr *operandOf(const clang::Expr *E,
                             clang::UnaryOperatorKind Operation);

/// Null unless it is a pointer or an array.
clang::QualType pointeeOf(clang::QualType T);

/// `char *` or `void **`. Unlike `void *`, these are seldom a caller's own data
/// that a library only keeps.
bool isStorage(clang::QualType T);

bool isUntyped(clang::QualType T);

bool isWritableStorage(clang::QualType T);

/// Visits the expressions from which a pointer gets its object.
void forEachBase(const clang::Expr &Pointer,
                 llvm::function_ref<void(const clang::Expr &)> Visit);

/// Visits the types whose sizes an integer is computed from. A quotient is a
/// count.
void forEachMeasured(const clang::Stmt &S,
                     llvm::function_ref<void(clang::QualType)> Visit);

bool hasSizeof(const clang::CallExpr &Call);

/// The functions behind the macros of hauberk.h give their argument back.
bool isOfHauberk(const clang::CallExpr &Call);

bool takes(const clang::FunctionDecl &Function,
           bool (clang::Type::*Is)() const);

/// A function cannot move memory unless it is told a size.
bool isToldSize(const clang::CallExpr &Call, const clang::FunctionDecl &Callee);

std::optional<Holder> holderOf(const clang::ValueDecl *Place);

const clang::ValueDecl *namedBy(const clang::Expr &E);

/// The function whose parameter this is, if it is one.
const clang::FunctionDecl *ownerOfParameter(const clang::Expr &E);

} // namespace hauberk::pointers

#endif
