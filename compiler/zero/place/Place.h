// Gives each allocation its fill, in the IR as the front end left it.

#ifndef HAUBERK_ZERO_PLACE_PLACE_H
#define HAUBERK_ZERO_PLACE_PLACE_H

#include "library/Models.h"
#include "zero/Markers.h"

namespace hauberk::zero {

/// Makes the sites of one function.
class Sites {
public:
  explicit Sites(llvm::Function &F);
  Sites(const Sites &) = delete;
  Sites &operator=(const Sites &) = delete;
  ~Sites() { Body->eraseFromParent(); }

  llvm::CallInst *add(const llvm::Twine &Subject, const llvm::DebugLoc &Where);

  llvm::Function &F;
  const bool Explains;
  /// Holds the place behind the fixed allocas.
  llvm::Instruction *const Body;

private:
  uint64_t Count = 0;
};

/// What follows the prefix of the front end's annotation, if this is one.
std::optional<llvm::StringRef> declarationAt(const llvm::Instruction &I);

void placeOnStack(Sites &);
void placeOnHeap(Sites &, const library::Models &Library);
void placeInAllocator(llvm::Module &M);

/// What a function like posix_memalign has stored at `Out`, or null if its
/// result tells of failure.
llvm::Value *storedBlock(llvm::IRBuilder<> &B, llvm::Value *Result,
                         llvm::Value *Out);

} // namespace hauberk::zero

#endif
