// What the checks of coroutines need from the pipeline.

#ifndef HAUBERK_POINTERS_IR_COROUTINES_H
#define HAUBERK_POINTERS_IR_COROUTINES_H

#include "llvm/IR/Module.h"

namespace hauberk::pointers {

/// Must run just before LLVM's CoroCleanupPass. It adds only attributes, so
/// every analysis stays valid.
void markCoroutines(llvm::Module &M);

} // namespace hauberk::pointers

#endif
