// Who may have written a slot, and what a report calls it.

#ifndef HAUBERK_POINTERS_FRONTEND_PLACES_H
#define HAUBERK_POINTERS_FRONTEND_PLACES_H

#include "common/IgnoreList.h"

#include "clang/AST/ASTContext.h"

namespace hauberk::pointers {

struct Place {
  /// Unhardened code may write it.
  bool Foreign = false;
  /// The ignore list binds it to its value alone.
  bool Relaxed = false;
  /// With the kind of ignore-list entry that would name it. May be empty.
  std::string Kind, Name;

  /// This place, as a part of `Outer`.
  Place within(const Place &Outer) const;
};

class Places {
public:
  Places(clang::ASTContext &Context, const IgnoreList &List)
      : Context(Context), List(List) {}

  Place ofField(const clang::FieldDecl &Field);
  Place ofVariable(const clang::VarDecl &Variable);
  Place ofLValue(const clang::Expr &LValue);
  /// Of the class's vtable pointer.
  Place ofClass(const clang::CXXRecordDecl &Class);

  bool isInSystemHeader(const clang::Decl &D) const;

private:
  bool isListed(llvm::StringRef Kind,
                llvm::ArrayRef<llvm::StringRef> Names) const;
  bool isListed(clang::QualType T) const;

  clang::ASTContext &Context;
  const IgnoreList &List;
  llvm::DenseMap<const clang::FieldDecl *, Place> Fields;
};

} // namespace hauberk::pointers

#endif
