// Changes to the IR that keep a function's frame where its check expects it.

#ifndef HAUBERK_RETURNS_PREPARE_H
#define HAUBERK_RETURNS_PREPARE_H

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk {

/// Runs at the start of code generation.
llvm::Pass *createPreparation();

} // namespace hauberk

#endif
