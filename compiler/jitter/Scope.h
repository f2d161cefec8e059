// Which functions `jitter` changes, and the frame that they need.

#ifndef HAUBERK_JITTER_SCOPE_H
#define HAUBERK_JITTER_SCOPE_H

#include "common/Settings.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Module.h"

namespace hauberk::jitter {

/// Starts the names of the functions that stand in for allocation functions.
inline constexpr llvm::StringLiteral StandInPrefix = "__hauberk_jitter_";

/// The stand-ins, and the rest of their file, call the real allocator. Their
/// caller has just shifted the stack for it.
inline bool isJittered(const llvm::Function &F) {
  if (!Settings::of(F).applies(Jitter) ||
      F.getName().starts_with(StandInPrefix))
    return false;
  return !F.getParent()->getNamedValue("__hauberk_draw_place");
}

/// Lets the stack pointer move. Runs before register allocation. False, with
/// nothing changed, for a function that cannot have such a frame.
bool makeFrameVariable(llvm::MachineFunction &MF);

} // namespace hauberk::jitter

#endif
