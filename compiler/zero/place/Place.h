// Gives each allocation its fill, in the IR as the front end left it.

#ifndef HAUBERK_ZERO_PLACE_PLACE_H
#define HAUBERK_ZERO_PLACE_PLACE_H

#include "zero/Markers.h"
#include "zero/Models.h"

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
void placeOnHeap(Sites &, const Models &Library);

} // namespace hauberk::zero

#endif
