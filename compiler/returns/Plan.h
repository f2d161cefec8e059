// The protection of one function, as it is handed across frame lowering.
//
// The window needs an area, so it is planned before the frame is laid out.
// Which registers the prologue and epilogue use is known only afterwards, so
// the code is written then. In between, markers keep the places.

#ifndef HAUBERK_RETURNS_PLAN_H
#define HAUBERK_RETURNS_PLAN_H

#include "common/Step.h"
#include "returns/Unwinding.h"
#include "returns/Window.h"

namespace hauberk {

/// A place to commit or check.
struct Site {
  llvm::MachineInstr *Marker;
  /// Some paths come here committed, and some holding.
  bool Conditional;
  /// A check whose way out is shared with paths that hold.
  bool HoldsAfterwards = false;
  /// Of the return address, once the frame is laid out.
  Home Slot = Home::at({});
};

/// A return or tail call where the return address is held. With a link
/// register, it is a marker ahead of the epilogue.
struct HeldExit {
  llvm::MachineInstr *Exit;
  /// A general register that is free there.
  llvm::MCRegister Scratch;
};

struct Plan {
  unsigned Method = METHOD_OFF;
  /// The function checks its own. It may cover its caller's too.
  bool HasFramePointer = false, CoversFramePointer = false;
  Window Use = Window::Shared;
  /// The caller does not expect its window back.
  bool LacksWindow = false;
  /// A spill leaves its tag in the window, and moves the stack pointer.
  bool Chains = false, Shifts = false;
  /// How far it is from the return address to the area.
  int64_t SlotToArea = 0;
  /// The function never holds: it commits wherever it has a frame.
  bool CommitsThroughout = false;
  /// With a link register, holding starts at this marker behind the prologue.
  llvm::MachineInstr *Start = nullptr;
  llvm::SmallVector<Site> Commits, Checks;
  llvm::SmallVector<HeldExit> HeldExits;
  /// Blocks that end by clearing the holder.
  llvm::SmallVector<llvm::MachineBasicBlock *> Clears;
  /// Vector registers that are sure to stay free: one for each word to hold.
  llvm::SmallVector<llvm::MCRegister, 2> SpareHolders;
  Unwinding Unwind;
};

/// Holds the plan between the steps. One function goes through all machine
/// passes before the next one starts.
struct CurrentPlan : llvm::ImmutablePass {
  static inline char ID;
  CurrentPlan() : ImmutablePass(ID) {}
  /// The registers of the window that the allocator must not use.
  llvm::SmallVector<llvm::MCRegister, 2> Kept;
  Plan Value;
};

/// Reports an error, and gives a plan to do nothing.
Plan refuse(const llvm::MachineFunction &MF, const llvm::Twine &Reason);

/// The first `Count` of `Candidates` that the function may change and never
/// mentions, or as many as there are.
llvm::SmallVector<llvm::MCRegister, 2>
freeRegisters(const llvm::MachineFunction &MF,
              llvm::ArrayRef<llvm::MCRegister> Candidates, size_t Count);

} // namespace hauberk

#endif
