// Which locals may be accessed out of bounds.

#ifndef HAUBERK_COOKIES_BOUNDS_H
#define HAUBERK_COOKIES_BOUNDS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"

namespace hauberk::cookies {

using LocalSet = llvm::DenseSet<const llvm::AllocaInst *>;

/// Those of `Locals` that LLVM's stack safety analysis cannot prove to stay in
/// bounds, in their own function and in the module's that it calls.
LocalSet findExposed(llvm::Module &M,
                     llvm::ArrayRef<llvm::AllocaInst *> Locals);

} // namespace hauberk::cookies

#endif
