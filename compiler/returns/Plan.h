// The protection of one function, as it is handed across frame lowering.
//
// The tag needs a slot, so it is planned before the frame is laid out. Which
// registers the prologue and epilogue use is known only afterwards, so the code
// is written then. In between, markers keep the places.

#ifndef HAUBERK_RETURNS_PLAN_H
#define HAUBERK_RETURNS_PLAN_H

#include "common/Step.h"
#include "returns/Unwinding.h"

namespace hauberk {

/// A place to sign or check, marked by two loads. Frame lowering turns their
/// operands into the addresses of the return address and of its tag.
struct Site {
  llvm::MachineInstr *Slot, *Tag;
  /// Some paths come here signed, and some holding.
  bool Conditional;
  /// A check whose way out is shared with paths that hold.
  bool HoldsAfterwards = false;
};

/// A return or tail call where the return address is held.
struct HeldExit {
  llvm::MachineInstr *Exit;
  /// A general register that is free there.
  llvm::MCRegister Scratch;
};

struct Plan {
  unsigned Method = METHOD_OFF;
  bool CoversFramePointer = false;
  /// The function never holds.
  bool SignsThroughout = false;
  llvm::SmallVector<Site> Signs, Checks;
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
