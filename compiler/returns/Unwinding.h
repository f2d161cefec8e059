// What lets the runtime check a frame that an unwinder leaves.
//
// One shape describes a function's frame at all of its calls, and reaches the
// runtime through the function's personality routine. The few calls at which it
// does not hold are followed by a note: a no-op that says how they differ.

#ifndef HAUBERK_RETURNS_UNWINDING_H
#define HAUBERK_RETURNS_UNWINDING_H

#include "abi/unwinding.h"
#include "target/Target.h"

#include <map>

namespace hauberk {

struct Plan;

struct Unwinding {
  /// Whether the function is protected, and so gets our personality routine.
  bool Applies = false;
  frame_shape Shape = {};
  /// The notes that stack arguments need, by the symbol after their call. A
  /// call with a symbol is neither merged nor duplicated.
  std::map<const llvm::MCSymbol *, int32_t> Notes;
};

/// Whether an unwinder could pass through the function and check it.
bool canCheckUnwinding(const llvm::MachineFunction &MF);

/// Whether this may call something that unwinds, and so needs a committed
/// frame.
bool mayUnwind(const llvm::MachineInstr &MI);

/// Runs before frame lowering, which removes the calls' set-up.
void findStackArguments(llvm::MachineFunction &MF, Unwinding &U);

/// Runs after frame lowering, while the markers are still there.
frame_shape findShape(const llvm::MachineFunction &MF, const Plan &P,
                      bool Recover);

/// Whether the frame has `alloca`, extra alignment or scalable vectors.
bool hasUnknownDepth(const llvm::MachineFunction &MF);

} // namespace hauberk

#endif
