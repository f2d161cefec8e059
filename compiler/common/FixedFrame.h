// Whether a function's stack pointer stays where its prologue leaves it.

#ifndef HAUBERK_COMMON_FIXEDFRAME_H
#define HAUBERK_COMMON_FIXEDFRAME_H

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

namespace hauberk {

inline bool hasFixedFrame(const llvm::Function &F) {
  return llvm::all_of(llvm::instructions(F), [](const llvm::Instruction &I) {
    const auto *Local = llvm::dyn_cast<llvm::AllocaInst>(&I);
    return !Local || Local->isStaticAlloca();
  });
}

} // namespace hauberk

#endif
