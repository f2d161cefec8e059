// Parameters on the stack lie above the cookie, so an overflow can change them
// before it is found. A function with a cookie uses copies instead.

#ifndef HAUBERK_COOKIES_PARAMETERS_H
#define HAUBERK_COOKIES_PARAMETERS_H

#include "llvm/IR/Instructions.h"

namespace hauberk::cookies {

/// A structure that was passed by value, and the local that stands for it.
struct Shadow {
  llvm::Argument *Parameter;
  llvm::AllocaInst *Local;
  llvm::CallInst *Copy;

  /// Goes back to using the parameter.
  void undo() const;
};

llvm::SmallVector<Shadow, 0> shadowStructures(llvm::Function &F);

/// Has the pointers and integers on the stack read once, at the entry. They
/// then live in registers or in spill slots, which lie below the buffers.
void shadowScalars(llvm::Function &F);

} // namespace hauberk::cookies

#endif
