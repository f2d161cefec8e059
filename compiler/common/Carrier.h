// How a part of the front end hands a whole text to the IR passes.

#ifndef HAUBERK_COMMON_CARRIER_H
#define HAUBERK_COMMON_CARRIER_H

#include "llvm/ADT/StringRef.h"

namespace clang {
class ASTContext;
class VarDecl;
} // namespace clang

namespace hauberk {

/// A variable with this symbol and this text. Give it to the AST's consumer,
/// and it stays in the module until a pass takes it out.
clang::VarDecl *createCarrier(clang::ASTContext &Context, llvm::StringRef Name,
                              llvm::StringRef Text);

} // namespace hauberk

#endif
