// Gives a function the kind of frame that alloca would, so that its stack
// pointer may move.

#ifndef HAUBERK_JITTER_FRAME_H
#define HAUBERK_JITTER_FRAME_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace hauberk::jitter {

/// Runs before register allocation. False, with nothing changed, for a function
/// that cannot have such a frame.
bool makeFrameVariable(llvm::MachineFunction &MF);

} // namespace hauberk::jitter

#endif
