// The passes of `diversify`. See docs/diversify.md.

#ifndef HAUBERK_DIVERSIFY_PASSES_H
#define HAUBERK_DIVERSIFY_PASSES_H

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk::diversify {

/// Gives each function a random place. Runs at the start of code generation.
llvm::Pass *createFunctionOrder();

/// Shuffles each function's blocks, and inserts fillers. Runs after the passes
/// that would undo that, and before variables' locations and the unwind rules
/// at the start of each block are worked out.
llvm::Pass *createBodyPass();

} // namespace hauberk::diversify

#endif
