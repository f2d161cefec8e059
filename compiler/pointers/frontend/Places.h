// Who may have written a slot, and what a report calls it.

#ifndef HAUBERK_POINTERS_FRONTEND_PLACES_H
#define HAUBERK_POINTERS_FRONTEND_PLACES_H

#include "common/IgnoreList.h"
#include "pointers/frontend/Nodes.h"

#include "clang/AST/ASTContext.h"

namespace hauberk::pointers {

struct Place {
  /// It gets the weaker check in any process.
  bool Foreign = false;
  /// It gets that if this is open: its record, or the global that it is.
  Subject Owner;
  /// It is no such thing, so its own type decides.
  bool IsBare = false;
  /// The ignore list binds it to its value alone.
  bool Relaxed = false;
  /// With the kind of ignore-list entry that would name it. May be empty.
  std::string Kind, Name;

  /// This place, as a part of `Outer`.
  Place within(const Place &Outer) const;
};

class Places {
public:
  Places(clang::ASTContext &Context, const IgnoreList &List, bool Strict)
      : Context(Context), List(List), Strict(Strict) {}

  Place ofField(const clang::FieldDecl &Field);
  Place ofVariable(const clang::VarDecl &Variable);
  Place ofLValue(const clang::Expr &LValue);
  /// Of the class's vtable pointer.
  Place ofClass(const clang::CXXRecordDecl &Class);

  bool isInSystemHeader(const clang::Decl &D) const;

  /// The places that follow are in this function.
  void enter(const clang::FunctionDecl &Function);

private:
  void findAddressed(const clang::Stmt &Parent);
  bool mayOpen(const clang::Decl &D) const;
  void setOwner(Place &P, const clang::ValueDecl &D, Subject Owner) const;
  bool isListed(llvm::StringRef Kind,
                llvm::ArrayRef<llvm::StringRef> Names) const;
  bool isListed(clang::QualType T) const;

  clang::ASTContext &Context;
  const IgnoreList &List;
  const bool Strict;
  llvm::DenseMap<const clang::FieldDecl *, Place> Fields;
  /// The current function's local code pointers that are more than loaded and
  /// assigned, and its class if it is a lambda.
  llvm::DenseSet<const clang::VarDecl *> Addressed;
  const clang::CXXRecordDecl *Closure = nullptr;
};

} // namespace hauberk::pointers

#endif
