// The label that a type gives to its tags. It is the same in every file.

#ifndef HAUBERK_POINTERS_FRONTEND_LABELS_H
#define HAUBERK_POINTERS_FRONTEND_LABELS_H

#include "clang/AST/ASTContext.h"
#include "clang/AST/Mangle.h"

namespace hauberk::pointers {

class Labels {
public:
  Labels(clang::ASTContext &Context, bool Strict);

  /// For a function type, or a pointer to a function or member function.
  unsigned ofFunction(clang::QualType T);
  /// `void (*)(void)` is C's way to keep any function for a while.
  bool isGeneric(unsigned Label) {
    return Label == ofFunction(Context.getFunctionType(Context.VoidTy, {}, {}));
  }

  /// For the vtable pointer at the start of a class. All classes that share it
  /// have one label.
  unsigned ofVtable(const clang::CXXRecordDecl &Class);
  /// As a class's type_info spells it, where the runtime reads it.
  std::string mangle(clang::QualType T);
  uint32_t hashOfType(clang::QualType T);

  /// For the vtable pointers that a constructor sets, in the order it does.
  std::vector<unsigned> ofVtablesIn(const clang::CXXRecordDecl &Class);

private:
  std::string shapeOf(clang::QualType T) const;

  clang::ASTContext &Context;
  const bool Strict;
  std::unique_ptr<clang::MangleContext> Mangler;
  llvm::DenseMap<const clang::Type *, unsigned> Functions;
  llvm::DenseMap<const clang::Type *, uint32_t> Hashes;
};

} // namespace hauberk::pointers

#endif
