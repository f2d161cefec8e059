// A copy that code generation must make where it stands.

#ifndef HAUBERK_COOKIES_OPAQUE_H
#define HAUBERK_COOKIES_OPAQUE_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace hauberk::cookies {

/// Passes a word through empty inline assembly, whose result can be neither
/// moved nor worked out again.
inline llvm::Value *opaqueCopy(llvm::IRBuilderBase &B, llvm::Value *Word) {
  llvm::Type *T = Word->getType();
  return B.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(T, T, /*isVarArg=*/false),
                           "", "=r,0", /*hasSideEffects=*/true),
      Word);
}

} // namespace hauberk::cookies

#endif
