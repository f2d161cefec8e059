// Decides where in a function its return address is held in a scratch register,
// and where it is committed to the window (returns/Window.h).
//
// Holding costs next to nothing, but any callee may spill or clobber the
// register. So a function starts by holding, and commits only once a call has
// become certain. It then stays committed until its frame ends: no invocation
// commits or checks twice, and one that calls nothing does neither.
//
//             entry  Held
//             /   \                        int get(table *t, int key) {
//            |    grow(t)  commits           if (t->full) grow(t);
//             \   /        clears holder     if (key < 0) key = fix(key);
//             join  Either                   return t->slot[key];
//             /   \                        }
//            |    fix(key)  commits if holder is not 0
//             \   /         clears holder
//             exit  Either: checks by the window if holder is 0, else compares
//
// Where a committed path joins one that still holds, the holder itself tells
// them apart at run time, so no guess about branch frequencies is needed. The
// flag never touches memory.
//
// Where the return address arrives in a link register, it needs nothing until
// the prologue stores it. So holding starts there, and ends at the epilogue.
//
// A path that ends in a throw commits too, since the unwinder will use the
// return address. It checks nothing: the personality routine does.

#ifndef HAUBERK_RETURNS_PATHS_H
#define HAUBERK_RETURNS_PATHS_H

#include "llvm/ADT/BitVector.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace hauberk {

/// A set of the states that some path arrives in.
enum class State : uint8_t { Unreached, Held, Committed, Either };

/// Whether a register may lose its value or reach memory here, or a call's
/// set-up starts, after which it is too late to commit.
bool endsHolding(const llvm::MachineInstr &MI);

class Paths {
public:
  /// Undoes shrink-wrapping if a block that must commit would have no frame.
  explicit Paths(llvm::MachineFunction &MF);

  /// An exit is a return, a tail call, or a call that may unwind.
  bool hasExit() const { return ReachesExit.any(); }
  bool returns() const { return ReachesReturn.any(); }

  /// The blocks that get the prologue, and an epilogue.
  llvm::MachineBasicBlock &frameStart() const;
  bool endsFrame(const llvm::MachineBasicBlock &B) const;

  /// Gives up holding: commits at the entry and checks at each exit.
  void commitThroughout();

  /// The state at the top of a block; Unreached where no exit can follow.
  State before(const llvm::MachineBasicBlock &B) const {
    return Before[B.getNumber()];
  }
  /// The state once the block has committed, if it does.
  State inside(const llvm::MachineBasicBlock &B) const;

  bool commits(const llvm::MachineBasicBlock &B) const {
    return inside(B) == State::Committed && before(B) != State::Committed;
  }
  /// Whether the block checks by the window, ahead of the epilogue.
  bool checks(const llvm::MachineBasicBlock &B) const;
  bool clearsHolder(const llvm::MachineBasicBlock &B) const;

private:
  unsigned countCommits() const;
  void findFrame();
  void dropShrinkWrapping();
  llvm::BitVector
  reaching(llvm::function_ref<bool(const llvm::MachineBasicBlock &)> IsGoal,
           const llvm::BitVector &Avoided) const;
  llvm::BitVector withTheirLoops(llvm::BitVector Blocks) const;
  void commitAheadOf(const llvm::BitVector &Blocks);
  void findStates();

  llvm::MachineFunction &MF;
  const llvm::MachineBasicBlock *Restore = nullptr;
  // By block number.
  llvm::BitVector ReachesExit, ReachesReturn, InFrame, MustCommit;
  std::vector<State> Before;
};

} // namespace hauberk

#endif
